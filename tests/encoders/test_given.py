import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from lindley import InputError, load


def test_a_vector_for_each_word_serves_every_task(encode, treebank, tmp_path):
    np.save(tmp_path / "words.npy", np.arange(16, dtype=np.float16))
    assert_array_equal(encode(treebank, tmp_path / "words.npy"), np.arange(16)[:, None])
    arcs = encode(load(treebank, task="deprel"), str(tmp_path / "words.npy"))
    assert_array_equal(arcs[:5], [[1, 0], [2, 1], [4, 3], [5, 4], [7, 6]])


def test_a_vector_for_each_example_is_taken_as_it_is(encode, treebank, rng):
    vectors = rng.normal(size=(10, 3)).astype(np.float32)
    found = encode(load(treebank, task="deprel"), vectors)
    assert_array_equal(found, vectors)
    assert not np.shares_memory(found, vectors)


@pytest.mark.parametrize("wrap", [sparse.csr_array, pl.DataFrame, np.asfortranarray])
def test_other_holders_of_numbers_are_arrays_too(encode, wrap):
    vectors = np.arange(6.0).reshape(3, 2)
    assert_array_equal(encode(["a", "b", "c"], wrap(vectors)), vectors)


def test_rows_that_do_not_match_are_refused_with_both_counts(representations, treebank):
    with pytest.raises(InputError, match=r"13 rows, but Tiny has 16 words.* its 10 examples"):
        representations(load(treebank, task="deprel"), np.ones((13, 2)))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite_are_refused_with_their_row(representations, tmp_path, bad):
    np.save(tmp_path / "v.npy", [[0, 0], [0, 0], [0, bad]])
    with pytest.raises(InputError, match="NaN or an infinity in row 2"):
        representations(["a", "b", "c"], tmp_path / "v.npy")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (np.ones((2, 3, 4, 5)), r"shape \(2, 3, 4, 5\)"),
        (np.array(["a", "b"]), "expected numbers"),
        (np.array([{}, {}]), "cannot be read as an array"),
        (b"not an array", "cannot be read as an array"),
        (None, "There is no file"),
    ],
)
def test_bad_files_are_refused(representations, tmp_path, content, message):
    if isinstance(content, bytes):
        (tmp_path / "v.npy").write_bytes(content)
    elif content is not None:
        np.save(tmp_path / "v.npy", content)
    with pytest.raises(InputError, match=message):
        representations(["a", "b"], str(tmp_path / "v.npy"))


def test_a_function_gets_texts_or_sentences(encode):
    assert_array_equal(encode(["ab", "c"], lambda texts: [[len(t)] for t in texts]), [[2], [1]])
    sentences = [["owls", "hunt"], ["a"]]
    by_sentence = encode(sentences, lambda given: [[[len(w), 0] for w in each] for each in given])
    by_word = encode(sentences, lambda given: [[len(w), 0] for each in given for w in each])
    assert_array_equal(by_sentence, [[4, 0], [4, 0], [1, 0]])
    assert_array_equal(by_word, by_sentence)


def test_a_function_cannot_change_the_callers_array(encode):
    inputs = np.ones((3, 2))
    assert_array_equal(encode(inputs, lambda rows: np.negative(rows, out=rows)), -1)
    assert_array_equal(inputs, 1)


def test_a_function_that_miscounts_is_refused(representations):
    with pytest.raises(InputError, match="returned 1 vectors for 2 rows"):
        representations(["a", "b"], lambda texts: np.ones((1, 3)))
    with pytest.raises(InputError, match="sentence 0, which has 2 words"):
        representations([["a", "b"], ["c"]], lambda _: [np.ones((1, 3)), np.ones((2, 3))])


def test_functions_of_one_name_are_told_apart_by_their_results(representations):
    (ones,), (zeros,) = (representations(["a"], lambda _, v=v: [[v]]) for v in (1, 0))
    assert ones.name == zeros.name
    assert ones.key != zeros.key


@pytest.mark.extra
def test_a_tensor_with_gradients_in_bfloat16_is_an_array(encode):
    torch = pytest.importorskip("torch")
    tensor = torch.ones(2, 3, dtype=torch.bfloat16, requires_grad=True)
    assert_array_equal(encode(["a", "b"], tensor), np.ones((2, 3)))
