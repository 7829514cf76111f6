import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lindley import InputError, LindleyWarning
from lindley.encoders import _vector_files

VECTORS = {
    "route 66": [1, 2, 3],
    ". . .": [4, 5, 6],
    "1990": [0.5, -1e-3, 7],
    "40\xa0000": [8, 9, 10],
    "घर": [-1, -2, -3],
    "owls": [1, 0, 0],
    "mice": [0, 1, 0],
}
PLAIN = {word: vector for word, vector in VECTORS.items() if " " not in word}


def text(vectors, end="\n", gap=" "):
    lines = (gap.join([word, *map(str, vector)]) + end for word, vector in vectors.items())
    return "".join(lines).encode()


def binary(vectors, end=b""):
    entries = (f"{w} ".encode() + np.array(v, "<f4").tobytes() + end for w, v in vectors.items())
    return f"{len(vectors)} 3\n".encode() + b"".join(entries)


@pytest.fixture
def spec(tmp_path):
    def write(content, name="vectors.bin"):
        (tmp_path / name).write_bytes(content)
        return f"vectors:{tmp_path / name}"

    return write


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("name", ["misnamed.bin", "misnamed.txt.gz"])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        pytest.param(text(VECTORS), VECTORS, id="glove"),
        pytest.param(b"7 3\n" + text(VECTORS, " \n"), VECTORS, id="fasttext-vec"),
        pytest.param(b"\xef\xbb\xbf7 3\r\n" + text(VECTORS, "\r\n\r\n"), VECTORS, id="windows"),
        pytest.param(text(VECTORS, gap="\t").rstrip(), VECTORS, id="tabs"),
        pytest.param(b"2000000 3\n" + text(VECTORS), VECTORS, id="head-of-a-file"),
        pytest.param(binary(PLAIN), PLAIN, id="word2vec"),
        pytest.param(binary(PLAIN, b"\n"), PLAIN, id="word2vec-with-newlines"),
    ],
)
def test_files_are_read_by_content(encode, spec, content, expected, name, pack):
    found = encode([list(expected)], spec(pack(content), name))
    assert_array_equal(found, np.array(list(expected.values()), np.float32))


def test_binary_entries_may_straddle_blocks(encode, spec, rng, monkeypatch):
    monkeypatch.setattr(_vector_files, "_BLOCK", 17)
    vectors = {f"w{index}": rng.normal(size=3).astype(np.float32) for index in range(200)}
    assert_array_equal(encode([list(vectors)], spec(binary(vectors))), list(vectors.values()))


def test_only_the_words_needed_are_kept(tmp_path):
    (tmp_path / "v").write_bytes(text(VECTORS))
    assert dict(
        _vector_files.read_vectors(tmp_path / "v", {b"owls", b"route", b"bats"})
    ).keys() == {b"owls"}


def test_unknown_words_are_counted_on_every_run_and_case_is_a_fallback(encode, spec):
    vectors = spec(text({**VECTORS, "Mice": [0, 0, 1]}) + b"owls 9 9 9\n")
    for _ in range(2):
        with pytest.warns(LindleyWarning, match="2 of 4 words are not in the file"):
            found = encode([["Owls", "bats", "Mice", "bats"]], vectors)
        assert_array_equal(found, [[1, 0, 0], [0, 0, 0], [0, 0, 1], [0, 0, 0]])


def test_a_text_is_the_mean_of_its_known_words(encode, spec):
    with pytest.warns(LindleyWarning) as notices:
        found = encode(["Owls, owls and mice", "mice", "bats"], spec(text(VECTORS)))
    assert_allclose(found, [[2 / 3, 1 / 3, 0], [0, 1, 0], [0, 0, 0]])
    assert ["1 of 3 texts" in str(notice.message) for notice in notices] == [True, True]


def test_a_changed_file_gets_no_stale_vectors(encode, spec):
    assert_array_equal(encode([["a"]], spec(b"a 1 2\n")), [[1, 2]])
    assert_array_equal(encode([["a"]], spec(b"a 3 4\n")), [[3, 4]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not words followed by numbers"),
        (b"<html>\n<p>Not found</p>\n", "not words followed by numbers"),
        (b"a 1 2 3\nb 1 2 3\nowls 1 2\n", "line 3 is not a word followed by 3 numbers"),
        (b"2 2\nowls 1 2 3\nmice 1 2 3\n", "header says 2"),
        (b"owls 1 nan 3\n", "NaN or an infinity in the vector of 'owls'"),
        (b"owls 1 1e99 3\n", "NaN or an infinity"),
        (b"Eulen 1 2 3\n", "none of the 1 different words"),
        (binary(PLAIN)[:-5], "ends after 4 of 5 words"),
        (gzip.compress(text(VECTORS))[:-12], "cannot be read as word vectors"),
    ],
)
def test_bad_files_are_refused(encode, spec, content, message):
    with pytest.raises(InputError, match=message):
        encode([["owls"]], spec(content))


@pytest.fixture(scope="module")
def fasttext(tmp_path_factory):
    gensim = pytest.importorskip("gensim")
    sentences = [["owls", "hunt", "mice"], ["mice", "chase", "घर"]] * 5
    model = gensim.models.FastText(sentences, vector_size=6, min_count=1, bucket=200, workers=1)
    path = tmp_path_factory.mktemp("fasttext") / "model.bin"
    gensim.models.fasttext.save_facebook_model(model, str(path))
    return model.wv, path.read_bytes()


@pytest.mark.extra
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("name", ["misnamed.vec", "model.bin.gz"])
def test_fasttext_builds_unseen_words_from_subwords(encode, spec, fasttext, name, pack):
    truth, content = fasttext
    words = ["owls", "Owls", "owlish", "घरी"]
    assert_allclose(encode([words], spec(pack(content), name)), truth[words], atol=1e-7)


@pytest.mark.extra
def test_a_model_that_fasttext_itself_wrote_is_read_as_gensim_reads_it(encode):
    path = pytest.importorskip("gensim.test.utils").datapath("crime-and-punishment.bin")
    truth = pytest.importorskip("gensim.models.fasttext").load_facebook_vectors(path)
    words = ["и", "хозяйка", "Петербург", "landlady"]
    assert_allclose(encode([words], f"vectors:{path}"), truth[words], atol=1e-7)


@pytest.mark.extra
@pytest.mark.parametrize("length", [6, 100, 1000])
def test_a_cut_fasttext_file_is_refused(encode, spec, fasttext, length):
    with pytest.raises(InputError, match="cannot be read as word vectors"):
        encode([["owls"]], spec(fasttext[1][:length]))


@pytest.mark.extra
@pytest.mark.parametrize("is_binary", [False, True])
def test_files_that_gensim_writes_are_read(encode, fasttext, tmp_path, is_binary):
    truth, words = fasttext[0], ["घर", "owls"]
    truth.save_word2vec_format(str(tmp_path / "v"), binary=is_binary)
    assert_array_equal(encode([words], f"vectors:{tmp_path / 'v'}"), truth[words])
