import numpy as np
import polars as pl
import pytest

import lindley
from lindley.estimation import Sharpened

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(6, size=1500)
INPUTS = (RNG.normal(size=(6, 8))[TRUTH] + RNG.normal(0, 0.8, (1500, 8))).astype(np.float32)
POOL, TEST = INPUTS[:1000], (INPUTS[1000:], TRUTH[1000:])


def labels(rows, truth=TRUTH):
    return pl.DataFrame({"row": rows, "label": truth[rows]})


@pytest.fixture(scope="module")
def picks():
    session = lindley.Session(POOL, progress=False)
    for _ in range(5):
        for row in session.next(30).rows:
            session.record(row, TRUTH[row])
    return session.labels["row"].to_numpy()


def test_select_and_fit_estimate_the_pool_where_leave_one_out_fails(picks, tmp_path):
    options = {"labels": labels(picks), "progress": False}
    result = lindley.select(POOL, budget=1, test=TEST, **options)
    model = lindley.fit(POOL, out=tmp_path / "m.lindley", **options)
    rest, facts = np.setdiff1d(np.arange(1000), picks), result.summary
    truth = np.mean(model.predict(POOL[rest]) == TRUTH[rest])
    assert facts["labels_picked"]
    assert facts["accuracy"] < facts["estimated_low"] < truth < facts["estimated_high"]
    assert facts["test_accuracy"] == pytest.approx(
        np.mean(model.predict(TEST[0]) == TEST[1]), abs=0.01
    )
    confidence = lindley.load_model(tmp_path / "m.lindley").predict_proba(POOL[rest]).max(axis=1)
    assert confidence.mean() == pytest.approx(model.summary["estimated_accuracy"], abs=1e-4)
    assert confidence.mean() == pytest.approx(facts["estimated_accuracy"], abs=0.01)
    line = "Estimated accuracy on the 850 unlabelled rows: 9"
    assert repr(result).splitlines()[1].startswith(line)
    assert line in repr(model)
    assert "On 500 test examples" in repr(result)


def test_a_linear_model_from_picks_keeps_its_weights(picks):
    model = lindley.fit(POOL, labels=labels(picks), agent="linear", progress=False)
    assert model.summary["labels_picked"]
    guesses = (POOL @ model.weights.T + model.bias).argmax(axis=1)
    assert np.mean(guesses == model.predict_proba(POOL).argmax(axis=1)) > 0.98


@pytest.mark.parametrize("n", [150, 1000])
def test_random_labels_leave_the_model_as_it_is(n):
    model = lindley.fit(POOL, labels=labels(np.arange(n)), progress=False)
    assert model.summary["labels_picked"] is False
    assert not isinstance(model._belief, Sharpened)


@pytest.mark.parametrize("n_spam", [0, 1, 5])
def test_a_rare_class_gives_no_hint_to_stop(n_spam):
    truth = np.where(np.arange(1000) < n_spam, "spam", "ham")
    rounds = [labels(np.arange(*ends), truth) for ends in ((0, 60), (60, 90))]
    result = lindley.select(POOL, budget=1, labels=rounds, progress=False)
    assert ("may still be undiscovered" in repr(result)) == (n_spam < 3)
    assert "added" not in repr(result)
    if n_spam:
        assert "Always guessing the commonest class would score about 9" in repr(result)
        assert result.summary["recall"]["spam"] == 0
    else:
        assert result.summary["estimated_accuracy"] is None


def test_classes_that_no_random_label_shows_lower_the_estimate(rng):
    truth = rng.integers(100, size=1000)
    inputs = rng.normal(size=(100, 16))[truth] + rng.normal(0, 0.5, (1000, 16))
    model = lindley.fit(inputs, labels=labels(np.arange(100), truth), progress=False)
    right = np.mean(model.predict(inputs[100:]) == truth[100:])
    assert model.summary["estimated_low"] < right < model.summary["estimated_high"]
    assert model.summary["estimated_high"] < 0.8
