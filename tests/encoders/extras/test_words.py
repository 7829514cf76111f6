import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from lindley import LindleyWarning
from lindley.core.items import Sentences
from lindley.encoders.huggingface import load_encoder, locate, parse_spec
from lindley.encoders.huggingface._tokens import Splitter

pytestmark = pytest.mark.extra

BERT, GPT2, T5 = (
    "google-bert/bert-base-multilingual-cased",
    "distilbert/distilgpt2",
    "google/flan-t5-small",
)
ROBERTA = "FacebookAI/roberta-base"
CLOSE = {"atol": 2e-5, "rtol": 1e-4}


@pytest.fixture(scope="module")
def tokenizers(transformers):
    load = transformers.AutoTokenizer.from_pretrained
    return {name: load(name) for name in (BERT, GPT2, T5, ROBERTA)}


def tokens_of(tokenizer, words):
    return Splitter(tokenizer).sentences([words])[0].words


@pytest.mark.parametrize("name", [GPT2, ROBERTA])
@pytest.mark.parametrize(
    "words", [["Owls", "hunt", "mice"], ["Ωmega", "owls", "🦉"], ["40  000", "घरी"]]
)
def test_byte_tokens_are_those_of_the_running_text_each_with_its_own_word(tokenizers, name, words):
    tokenizer = tokenizers[name]
    tokens = tokens_of(tokenizer, words)
    assert np.concatenate(tokens).tolist() == tokenizer.encode(
        " ".join(words), add_special_tokens=False
    )
    assert [tokenizer.decode(word) for word in tokens] == [words[0], *(f" {w}" for w in words[1:])]


@pytest.mark.parametrize("name", [BERT, GPT2, T5, ROBERTA])
def test_special_tokens_in_the_text_are_ordinary_text(tokenizers, name):
    tokenizer = tokenizers[name]
    words = ["[SEP]", "</s>", "<|endoftext|>", "x<pad>", "<mask>", "<extra_id_0>"]
    tokens = tokens_of(tokenizer, words)
    special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id if name == T5 else None}
    assert all(len(word) > 1 and special.isdisjoint(word) for word in tokens)
    assert special.isdisjoint(Splitter(tokenizer).texts([" ".join(words)])[0])


@pytest.mark.parametrize("name", [BERT, GPT2, T5, ROBERTA])
@given(odd=st.lists(st.text(min_size=1, max_size=5), max_size=4))
def test_no_word_shifts_its_neighbours(tokenizers, name, odd):
    tokenizer = tokenizers[name]
    first, *between, last = tokens_of(tokenizer, ["the", *odd, "house"])
    assert len(between) == len(odd)
    assert all(between)
    assert [tokenizer.decode(word).strip() for word in (first, last)] == ["the", "house"]


@pytest.mark.parametrize("name", [BERT, GPT2, T5, ROBERTA])
def test_as_written_the_tokens_are_those_of_the_text(tokenizers, name):
    words = ["Hello", ",", "I", "do", "n't", "know", ".", '"']
    spaces = [False, True, True, False, True, False, False, True]
    (found,) = Splitter(tokenizers[name]).sentences([words], [spaces])
    expected = tokenizers[name].encode("Hello, I don't know.\"", add_special_tokens=False)
    assert [token for word in found.words for token in word] == expected
    assert not found.deleted


@pytest.mark.parametrize("limit", [64, 4])
def test_a_token_that_spans_two_written_words_counts_for_both(
    tiny, tokenizers, states, monkeypatch, limit
):
    tokenizer = tokenizers[GPT2]
    monkeypatch.setattr(tokenizer, "model_max_length", limit)
    assert tokenizer.tokenize("Hi, I don't") == ["Hi", ",", "ĠI", "Ġdon", "'t"]
    text, model, _ = tiny("gpt2", tokenizer)
    spec = parse_spec(f"{text}@0+written")
    encoder = load_encoder(spec.settings(locate(spec.model), "words", seed=0))
    items = Sentences((("Hi", ",", "I", "do", "n't"),), spaces=((False, True, True, False, True),))
    found = encoder.encode(items, [0], lambda _: None)[0].vectors
    parts = ["Hi, I don't"] if limit == 64 else ["Hi, I", " don't"]
    start = tokenizer.bos_token_id
    hi, comma, i, don, t = np.concatenate(
        [states(model, [start, *tokenizer.encode(part)])[0, 1:] for part in parts]
    )
    assert_allclose(found, [hi, comma, i, don, (don + t) / 2], **CLOSE)


def test_treebanks_that_differ_only_in_spaces_differ_only_as_written(
    representations, tiny, tokenizers, treebank
):
    spec, *_ = tiny("gpt2", tokenizers[GPT2])
    rows, found = np.arange(3), []
    for misc in ("_", "SpaceAfter=No"):
        train = treebank / "xx-ud-train.conllu"
        train.write_text(train.read_text().replace("root\t_\t_", f"root\t_\t{misc}"))
        for option in ("", "+written"):
            (each,) = representations(treebank, spec + option)
            found.append((each.key, each.inputs(rows)))
    keys, (*spaced, joined) = zip(*found, strict=True)
    assert keys[0] == keys[2]
    assert keys[1] != keys[3]
    assert_allclose(spaced, [spaced[0]] * 3, **CLOSE)
    assert not np.allclose(joined, spaced[0], atol=0.01)


def test_a_tokenizer_without_offsets_keeps_the_spaces(transformers):
    tokenizer = transformers.ByT5Tokenizer()
    assert [tokenizer.decode(word) for word in tokens_of(tokenizer, ["Ω", "ab"])] == ["Ω", " ab"]


@pytest.mark.parametrize(
    ("option", "pool"),
    [("", lambda s: s.mean(axis=0)), ("+first", lambda s: s[0]), ("+last", lambda s: s[-1])],
)
def test_each_occurrence_pools_its_own_tokens(encode, tiny, states, option, pool):
    spec, model, tokenizer = tiny()
    last = states(model, tokenizer.encode("mice chase mice"))[-1]
    found = encode([["mice", "chase", "mice"]], spec + option)
    assert_allclose(found, [pool(last[1:5]), pool(last[5:10]), pool(last[10:14])], **CLOSE)
    assert not np.allclose(found[0], found[2], atol=0.01)


def test_deleted_words_get_the_unknown_token_and_are_counted(encode, tiny, states):
    spec, model, tokenizer = tiny()
    with pytest.warns(LindleyWarning, match="2 of 4 words are deleted"):
        found = encode([["a", "\xad", "\u200b", "b"]], spec)
    assert_allclose(found, states(model, tokenizer.encode("a [UNK] [UNK] b"))[-1, 1:-1], **CLOSE)


@pytest.mark.parametrize(("kind", "limit"), [("bert", 64), ("roberta", 63)])
@pytest.mark.parametrize("option", ["", "+last"])
def test_long_sentences_and_words_are_read_whole(encode, tiny, states, kind, limit, option):
    spec, model, tokenizer = tiny(kind, max_position_embeddings=64, pad_token_id=0)
    assert tokenizer.model_max_length > 1e29
    sentences = [["ab"] * 600, ["a", "-" * 600, "b"], ["c"]]
    with pytest.warns(LindleyWarning, match=f"603 of 604 words .* more than {limit} tokens"):
        found = encode(sentences, spec + option)
    assert (np.linalg.norm(found, axis=1) > 1).all()
    first_window = states(model, tokenizer.encode("ab " * ((limit - 2) // 2)))[-1]
    assert_allclose(found[0], first_window[2 if option else 1 : 3].mean(axis=0), **CLOSE)
    with pytest.warns(LindleyWarning):
        changed = encode([["a", "-" * 599 + "+", "b"]], spec + option)
    assert not np.allclose(changed[1], found[601], atol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "gpt2", "convbert"])
@pytest.mark.parametrize("options", [{}, {"padding_side": "left"}, {"pad_token": None}])
def test_a_batch_gives_the_same_vectors_as_each_sentence_alone(
    encode, tiny, letters, kind, options
):
    spec, *_ = tiny(kind, letters(**options), embedding_size=16)
    short, long = ["a", "bc"], ["owls", "hunt", "mice"] * 3
    alone = np.concatenate([encode([short], spec), encode([long], spec)])
    assert_allclose(encode([short, long], spec), alone, **CLOSE)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("bert", {}),
        ("albert", {}),
        ("deberta-v2", {}),
        ("gpt2", {}),
        ("llama", {}),
        ("t5", {"d_ff": 32}),
        ("bart", {"decoder_layers": 1, "encoder_ffn_dim": 32}),
    ],
)
def test_a_layer_is_the_same_however_it_is_asked_for(
    representations, tiny, states, monkeypatch, tmp_path, kind, settings
):
    spec, model, tokenizer = tiny(kind, **settings)
    network = model.get_encoder() if model.config.is_encoder_decoder else model
    expected = states(network, tokenizer.encode("a b c"))[:, 1:-1]
    for asked, layers in {"@all": [0, 1, 2, 3], "@0": [0], "@2,1": [1, 2], "": [3]}.items():
        monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path / f"cache{asked}"))
        found = [
            each.inputs(np.arange(3)) for each in representations([["a", "b", "c"]], spec + asked)
        ]
        assert_allclose(found, expected[layers], **CLOSE)


def test_the_pass_ends_at_the_highest_layer_asked_for(tiny, torch):
    from lindley.encoders.huggingface._layers import Layers

    _, model, _ = tiny("gpt2")
    inputs, ran = {"input_ids": torch.tensor([[5, 6]])}, []
    layers = Layers(model, inputs)
    for index, block in enumerate(model.h):
        block.mlp.register_forward_hook(lambda *_, index=index: ran.append(index))
    layers(inputs, [0, 2])
    assert ran == [0, 1]


def test_a_decoder_gets_a_start_token(encode, transformers, tokenizers, states):
    model, tokenizer = transformers.AutoModel.from_pretrained(GPT2), tokenizers[GPT2]
    found = encode([["The", "owl", "hunts"]], f"hf:{GPT2}@3")
    expected = states(model, [tokenizer.bos_token_id, *tokenizer.encode("The owl hunts")])[3]
    assert_allclose(found, expected[1:], atol=1e-3)
    assert np.linalg.norm(found, axis=1).max() < 200 < np.linalg.norm(expected[0])


def test_t5_runs_through_its_encoder_and_stays_finite(
    representations, transformers, tokenizers, states
):
    model = transformers.T5EncoderModel.from_pretrained(T5)
    expected = states(model, tokenizers[T5].encode("the house is ."))
    sweep = representations([["the", "house", "is", "."]], f"hf:{T5}@all")
    found = np.array([each.inputs(np.arange(3)) for each in sweep])
    assert np.abs(expected).max() > np.finfo(np.float16).max
    assert found.dtype == np.float32
    assert_allclose(found, expected[:, :3], rtol=1e-3, atol=1e-2)


def test_a_bfloat16_checkpoint_runs_in_float32(encode, tiny, states, torch):
    spec, model, tokenizer = tiny()
    model.to(torch.bfloat16).save_pretrained(spec.removeprefix("hf:"))
    expected = states(model.float(), tokenizer.encode("a b"))[-1, 1:-1]
    assert_allclose(encode([["a", "b"]], spec), expected, **CLOSE)


def test_an_untrained_model_is_seeded_and_drops_nothing_out(
    encode, tiny, torch, monkeypatch, tmp_path
):
    spec, *_ = tiny(hidden_dropout_prob=0.5)
    words, state = [["a", "b"], ["a", "b"]], torch.get_rng_state()
    first = encode(words, f"{spec}+untrained")
    assert torch.equal(state, torch.get_rng_state())
    assert_allclose(first[:2], first[2:], **CLOSE)
    monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path))
    torch.manual_seed(123)
    assert_array_equal(encode(words, f"{spec}+untrained"), first)
    assert not np.allclose(encode(words, f"{spec}+untrained", seed=1), first, atol=0.1)
    assert not np.allclose(encode(words, spec), first, atol=0.1)
