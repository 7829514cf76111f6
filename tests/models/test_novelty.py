import numpy as np
import polars as pl
import pytest
from formats.write_samples import SAMPLES
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

import lindley
from lindley.encoders import Flat
from lindley.models._novelty import Novelty, _on_sphere, novelty_sentence

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

QUIET = {"progress": False}
CENTRES = np.random.default_rng(1).normal(size=(10, 24))


def blobs(rng, n, n_classes=9):
    labels = rng.integers(n_classes, size=n)
    return CENTRES[labels] + rng.normal(size=(n, 24)), labels


@pytest.mark.parametrize("case", ["all labels", "few labels", "numbers", "groups"])
def test_it_is_uniform_on_rows_like_those_of_training(rng, case):
    (inputs, labels), groups = blobs(rng, 800), None
    if case == "few labels":
        labels = [*labels[:60], *[None] * 740]
    elif case == "numbers":
        labels = inputs[:, 0] + rng.normal(size=800)
    elif case == "groups":  # Each row has two relatives, and new rows have none.
        groups = np.arange(800) // 3
        inputs, labels = inputs[groups] + rng.normal(size=inputs.shape) / 9, labels[groups]
    novelty = lindley.fit((inputs, labels, groups), **QUIET).novelty(blobs(rng, 3000)[0])
    assert (novelty > 0.95).mean() == pytest.approx(0.05, abs=0.03)
    assert (novelty > 0.5).mean() == pytest.approx(0.5, abs=0.1)


def test_new_texts_are_no_more_familiar_than_those_that_tfidf_was_fitted_on(rng):
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 5)) for _ in range(2000)]
    texts = [" ".join(words[each] for each in row % 2000) for row in rng.zipf(1.2, (800, 8))]
    model = lindley.fit((texts[:300], rng.normal(size=300)), rep="tfidf", **QUIET)
    assert model.novelty(texts[300:]).mean() == pytest.approx(0.5, abs=0.1)


def test_a_withheld_class_is_found_as_well_as_by_the_nearest_row(rng):
    (inputs, labels), (new, truth) = blobs(rng, 500), blobs(rng, 1000, n_classes=10)
    nearest = np.square(new[:, None] - inputs).sum(axis=2).min(axis=1)
    novelty = lindley.fit((inputs, labels), **QUIET).novelty(new)
    assert roc_auc_score(truth == 9, novelty) > roc_auc_score(truth == 9, nearest)


def test_a_far_row_is_novel_however_sure_the_model_is(rng):
    inputs = rng.normal(size=(300, 3))
    model, far = lindley.fit((inputs, inputs[:, 0] > 0), agent="linear", **QUIET), [[9.0, 0, 0]]
    assert model.predict_proba(far).max() > 0.9
    assert model.novelty(far)[0] > 0.99


def test_a_text_without_a_known_term_is_novel(write_data, tmp_path):
    model = lindley.fit(write_data("texts", tmp_path / "texts", 90), rep="tfidf", **QUIET)
    unknown, usual = model.novelty(["12345", "owl hawk the"])
    assert usual < 0.95 < unknown


def test_rows_that_repeat_are_not_novel(rng):
    table = pl.DataFrame({name: rng.choice(["red", "blue"], 400) for name in ("hat", "coat")})
    model = lindley.fit((table, rng.random(400) < 0.3), **QUIET)
    assert (model.novelty(table) > 0.95).mean() < 0.07


def test_predict_writes_it_and_counts_the_novel_rows(rng, tmp_path, cli):
    model = lindley.fit(blobs(rng, 300), out=(path := tmp_path / "model.lindley"), **QUIET)
    for shift, is_alarmed in ((0, False), (2, True)):
        np.save(data := tmp_path / "new.npy", inputs := blobs(rng, 200)[0] + shift)
        shown = cli("predict", path, data, "--out", out := tmp_path / "out.csv", "--force").out
        novelty = model.novelty(inputs)
        assert pl.read_csv(out)["novelty"].to_numpy() == pytest.approx(novelty, abs=0.004)
        assert f"{(novelty > 0.95).sum()} of 200 rows" in shown
        assert ("far more" in " ".join(shown.split())) == is_alarmed


@pytest.mark.parametrize("n_training", [15, 40, 1000])
def test_rows_like_those_of_a_small_training_set_raise_no_alarm(rng, n_training):
    def sentence(shift):
        reference = np.sort(rng.normal(size=n_training))
        novelty = reference.searchsorted(rng.normal(size=2000) + shift) / n_training
        return novelty_sentence(novelty, n_training)

    assert sum("far more" in sentence(0) for _ in range(200)) <= 1
    assert "far more" in sentence(3)


def test_a_model_of_format_1_has_none():
    model, data = SAMPLES / "models-1" / "array-raw.lindley", SAMPLES / "data" / "sizes.npz"
    assert lindley.predict(model, data, **QUIET)["novelty"].is_null().all()
    with pytest.raises(lindley.InputError, match="Fit it again"):
        lindley.load_model(model).novelty(data)


def test_it_keeps_no_row_even_of_outliers_and_copies(rng):
    inputs = np.r_[rng.normal(size=(60, 24)), 9 * rng.normal(size=(1, 24)).repeat(4, axis=0)]
    novelty = Novelty.fit(inputs, Flat(), None, None, rng)
    assert cdist(_on_sphere(inputs, novelty.scaling), novelty.centres).min() > 0.05
