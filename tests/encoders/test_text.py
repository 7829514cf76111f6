"""The default for texts, with a toy in place of its pretrained encoder."""

import numpy as np
import polars as pl
import pytest
from huggingface_hub import constants

import lindley
from lindley import InputError, LindleyWarning
from lindley.encoders import _registry, huggingface

WORDS = ["owl", "low", "mice", "corn", "hunts", "eats", "night", "by", "the", "field"]


@pytest.fixture(autouse=True)
def _as_for_users(monkeypatch):
    monkeypatch.setitem(_registry._DEFAULTS, "texts", "text")


@pytest.fixture
def toy(exported, monkeypatch):
    spec, _ = exported()
    monkeypatch.setattr(huggingface, "DEFAULT_SPEC", spec)
    monkeypatch.setattr(huggingface, "has_default", lambda progress: True)
    monkeypatch.setattr(huggingface, "default_knows_language", lambda texts: True)
    return spec


@pytest.fixture
def posts(rng):
    """The toy sees only letters, so it cannot tell the two labels apart."""
    labels = rng.choice(WORDS[:2], 120)
    texts = [" ".join([label, *rng.choice(WORDS[2:], 5)]) for label in labels]
    return pl.DataFrame({"text": texts, "label": labels})


def vectors(data, rep=None, **options):
    return lindley.embed(data, rep=rep, progress=False, **options).arrays["x"]


def test_the_default_is_the_encoder_beside_tfidf(toy, posts):
    found = lindley.embed(posts)
    expected = np.hstack([vectors(posts, toy), vectors(posts, "tfidf")])
    np.testing.assert_array_equal(found.arrays["x"], expected)
    recorded = found.provenance["representation"]
    assert (recorded["spec"], recorded["model"]) == ("text", toy)


def test_a_pair_is_compared_within_each_block(toy, posts):
    pairs, options = posts.with_columns(other=posts["text"].reverse()), {"text": "text,other"}
    blocks = [vectors(pairs, rep, **options) for rep in (toy, "tfidf")]
    found = lindley.embed(pairs, **options)
    np.testing.assert_array_equal(found.arrays["x"], np.hstack(blocks))
    assert found.provenance["representation"]["minor_block"] == [blocks[0].shape[1], None]


def test_pca_reduces_both_blocks(toy, posts):
    both = vectors(posts).astype(np.float64)
    left, sizes, _ = np.linalg.svd(both - both.mean(axis=0), full_matrices=False)
    expected = np.abs(left * sizes)[:, :3]
    np.testing.assert_allclose(np.abs(vectors(posts, "pca:3")), expected, atol=1e-3)


@pytest.mark.filterwarnings("ignore:Read from")
@pytest.mark.parametrize(
    ("rep", "options"),
    [
        (None, {"ignore": "other,size"}),
        ("pca:16", {"ignore": "other,size"}),
        (None, {"text": "text,other", "ignore": "size"}),
        ("text", {"ignore": "other", "types": {"size": "number"}}),
    ],
)
def test_a_saved_model_learns_what_only_the_words_say(toy, posts, rng, tmp_path, rep, options):
    data = posts.with_columns(other=posts["text"].reverse(), size=rng.normal(size=len(posts)))
    path = tmp_path / "m.lindley"
    model = lindley.fit(data[:90], rep=rep, out=path, **options)
    new = data[90:].drop("label")
    assert np.mean(model.predict(new) == data["label"][90:].to_numpy()) > 0.9
    assert lindley.predict(path, new)["predicted"].to_list() == list(model.predict(new))


def test_the_file_of_embed_is_learnt_from_as_text_is(toy, posts, tmp_path):
    x = vectors(posts, out=tmp_path / "x.npz")
    direct, stored = lindley.fit(posts), lindley.fit(posts, rep=tmp_path / "x.npz")
    np.testing.assert_allclose(stored.predict_proba(x), direct.predict_proba(posts), atol=1e-4)


def test_without_the_encoder_it_says_so_and_records_tfidf(posts, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.warns(LindleyWarning, match="tfidf alone"):
        model = lindley.fit(posts)
    assert model.summary["representation"] == "tfidf"
    np.testing.assert_array_equal(
        model.predict_proba(posts), lindley.fit(posts, rep="tfidf").predict_proba(posts)
    )


def test_it_is_refused_for_numbers():
    with pytest.raises(InputError, match="text is for texts"):
        vectors(np.eye(3), "text")
