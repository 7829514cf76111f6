"""The names that Universal Dependencies' repositories use for its language codes."""

_PAIRS = """
ab Abkhaz, abq Abaza, af Afrikaans, aii Assyrian, ajp South_Levantine_Arabic, akk Akkadian,
am Amharic, apu Apurina, aqz Akuntsu, ar Arabic, arr Karo, az Azerbaijani, bar Bavarian,
be Belarusian, bej Beja, bg Bulgarian, bho Bhojpuri, bm Bambara, bn Bengali, bor Bororo, br Breton,
bxr Buryat, ca Catalan, ceb Cebuano, ckt Chukchi, cop Coptic, cs Czech, cu Old_Church_Slavonic,
cy Welsh, da Danish, de German, el Greek, eme Teko, en English, es Spanish, ess Yupik, et Estonian,
eu Basque, fa Persian, fi Finnish, fo Faroese, fr French, frm Middle_French, fro Old_French,
ga Irish, gd Scottish_Gaelic, gl Galician, gn Guarani, got Gothic, grc Ancient_Greek,
gsw Swiss_German, gu Gujarati, gub Guajajara, gun Mbya_Guarani, gv Manx, ha Hausa,
hbo Ancient_Hebrew, he Hebrew, hi Hindi, hit Hittite, hr Croatian, hsb Upper_Sorbian,
ht Haitian_Creole, hu Hungarian, hy Armenian, hyw Western_Armenian, id Indonesian, is Icelandic,
it Italian, ja Japanese, jv Javanese, ka Georgian, kfm Khunsari, kk Kazakh, kmr Kurmanji, ko Korean,
koi Komi_Permyak, kpv Komi_Zyrian, krl Karelian, ky Kyrgyz, la Latin, lb Luxembourgish,
lij Ligurian, lt Lithuanian, lv Latvian, lzh Classical_Chinese, mdf Moksha, mk Macedonian,
ml Malayalam, mpu Makurap, mr Marathi, mt Maltese, myu Munduruku, myv Erzya, nap Neapolitan,
nds Low_Saxon, nl Dutch, no Norwegian, nyq Nayini, olo Livvi, orv Old_East_Slavic, otk Old_Turkish,
pcm Naija, pl Polish, pt Portuguese, qfn Frisian_Dutch, qhe Hindi_English, qpm Pomak,
qtd Turkish_German, quc Kiche, ro Romanian, ru Russian, sa Sanskrit, sah Yakut, si Sinhala,
sjo Xibe, sk Slovak, sl Slovenian, sme North_Sami, sms Skolt_Sami, soj Soi, sq Albanian, sr Serbian,
sv Swedish, swl Swedish_Sign_Language, ta Tamil, te Telugu, th Thai, tl Tagalog, tpn Tupinamba,
tr Turkish, tt Tatar, ug Uyghur, uk Ukrainian, ur Urdu, urb Kaapor, uz Uzbek, vep Veps,
vi Vietnamese, wbp Warlpiri, wo Wolof, xcl Classical_Armenian, xnr Kangri, xum Umbrian, yo Yoruba,
yrl Nheengatu, yue Cantonese, zh Chinese
"""

LANGUAGES = dict(pair.split() for pair in _PAIRS.split(","))
