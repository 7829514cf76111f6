from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import InputError, LindleyWarning
from lindley.representations import _shards

TEXTS = ["owls hunt", "mice hide", "a", "zebras graze by day", "corn rots"]


def states(vectors, text):
    own = np.array([vectors[token] for token in ["[CLS]", *text.replace(" ", "")]])
    return own + own.mean(axis=0)


@pytest.mark.parametrize(("option", "pooled"), [("", slice(None)), ("+first", slice(1))])
def test_a_text_gets_its_pooled_states_whatever_the_tokenizer_file_would_cut(
    encode, exported, option, pooled
):
    spec, vectors = exported()
    expected = [states(vectors, text)[pooled].mean(axis=0) for text in TEXTS]
    np.testing.assert_allclose(encode(TEXTS, spec + option), expected, atol=1e-5)


def test_a_word_gets_the_mean_over_its_tokens(encode, exported):
    spec, vectors = exported()
    found = states(vectors, "owls hunt")
    expected = [found[1:5].mean(axis=0), found[5:].mean(axis=0)]
    np.testing.assert_allclose(encode([["owls", "hunt"]], spec), expected, atol=1e-5)


def test_a_long_text_gets_the_mean_over_its_parts(encode, exported):
    spec, vectors = exported(limit=5)
    with pytest.warns(LindleyWarning, match="more than 5"):
        found = encode(["owls hunt", "a"], spec)[0]
    parts = [states(vectors, part).mean(axis=0) for part in ("owls", "hunt")]
    np.testing.assert_allclose(found, np.mean(parts, axis=0), atol=1e-5)


def test_a_vector_does_not_depend_on_its_batch_even_if_the_model_mixes_rows(encode, exported):
    spec, vectors = exported(mixes_rows=True)
    alone = [(each := states(vectors, text)).mean(axis=0) / each.max() for text in TEXTS]
    np.testing.assert_allclose(encode(TEXTS, spec), alone, atol=1e-5)


def test_a_saved_model_refuses_another_graph(exported, tmp_path):
    (spec, _), (other, _) = exported(), exported(mixes_rows=True)
    data = pl.DataFrame({"text": TEXTS * 2, "label": list("ababa") * 2})
    lindley.fit(data, text="text", rep=spec, out=tmp_path / "m.lindley")
    assert len(lindley.load_model(tmp_path / "m.lindley").predict(["owls"])) == 1
    Path(other[5:], "model.onnx").replace(Path(spec[5:], "model.onnx"))
    with pytest.raises(InputError, match="has changed"):
        lindley.load_model(tmp_path / "m.lindley").predict(["owls"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.onnx", None, "neither onnx/model.onnx"),
        ("model.onnx", "junk", "damaged"),
        ("tokenizer.json", None, "no tokenizer.json"),
        ("tokenizer.json", "{", "damaged"),
    ],
)
def test_a_missing_or_damaged_file_is_explained(encode, exported, name, content, cause):
    spec, _ = exported()
    path = Path(spec.removeprefix("onnx:"), name)
    path.write_text(content) if content else path.unlink()
    with pytest.raises(InputError, match=cause):
        encode(TEXTS, spec)


def test_what_an_export_cannot_give_is_refused(encode, exported):
    spec, _ = exported(output="logits")
    for data, written, cause in [
        (TEXTS, spec, "gives only logits"),
        (TEXTS, f"{spec}@0", "one layer"),
        (np.zeros((2, 8, 8), np.uint8), spec, "words or texts"),
    ]:
        with pytest.raises(InputError, match=cause):
            encode(data, written)


def test_texts_that_are_sorted_into_shards_return_to_their_rows(encode, exported, rng, monkeypatch):
    monkeypatch.setitem(_shards._SHARD_ROWS, "texts", 4)
    monkeypatch.setattr(_shards, "_SORTED_TEXTS", 10)
    spec, vectors = exported()
    texts = ["".join(rng.choice(list("ab"), rng.integers(1, 7))) for _ in range(30)]
    expected = [states(vectors, text).mean(axis=0) for text in texts]
    np.testing.assert_allclose(encode(texts[10:20], spec), expected[10:20], atol=1e-5)
    np.testing.assert_allclose(encode(texts, spec), expected, atol=1e-5)
