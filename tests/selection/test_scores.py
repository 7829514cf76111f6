"""The array functions against exact values, brute force and awkward inputs."""

import itertools
import json
import math
import tracemalloc
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import entropy
from threadpoolctl import threadpool_limits

from lindley.core import arrays
from lindley.core.errors import InputError, LindleyWarning
from lindley.selection import (
    METHODS,
    Predictions,
    bald,
    batchbald,
    batchcsd,
    csd,
    epig,
    information_gain,
    powerbald,
    predictive_entropy,
    rank,
)

pytestmark = pytest.mark.filterwarnings("ignore::lindley.core.errors.LindleyWarning")

ORACLE = json.loads((Path(__file__).parents[1] / "oracle.json").read_text(encoding="utf-8"))
PROBS = np.array(ORACLE["acquisition"]["probs"])
LABELS = np.array(ORACLE["acquisition"]["labels"])
ARRAY_METHODS = [method for method in METHODS if method not in ("variance", "lift")]


def close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-9)


def random_probs(rng, shape, concentration=0.5):
    return rng.dirichlet(np.full(shape[-1], concentration), size=shape[:-1])


def two_labels(likelihoods):
    """Predictions under which label 0 has the given `[example, draw]` likelihoods."""
    likelihoods = np.array(likelihoods, dtype=float)
    return np.stack([likelihoods, 1 - likelihoods], axis=-1)


def joint_information(probs, weights):
    """BatchBALD of all the examples together, by listing every outcome."""
    outcomes = itertools.product(range(probs.shape[2]), repeat=len(probs))
    joint = [weights @ probs[range(len(probs)), :, labels].prod(axis=0) for labels in outcomes]
    return entropy(joint) - (entropy(probs, axis=2) @ weights).sum()


def slow_batchbald(probs, weights, budget):
    rows, totals = [], []
    for _ in range(budget):
        left = [row for row in range(len(probs)) if row not in rows]
        total, row = max((joint_information(probs[[*rows, row]], weights), row) for row in left)
        rows.append(row)
        totals.append(total)
    return rows, totals


@pytest.mark.parametrize("form", ["probabilities", "log-probabilities", "logits"])
@pytest.mark.parametrize("weighting", ["uniform", "weighted"])
def test_oracle_values(weighting, form, rng):
    truth = ORACLE["acquisition"][weighting]
    weights = [float(Fraction(weight)) for weight in truth["weights"]]
    with np.errstate(divide="ignore"):
        logs = np.log(PROBS)
    values = {"probabilities": PROBS, "log-probabilities": logs, "logits": logs + 900}[form]
    predictions = Predictions(values, form=form, weights=weights)

    close(predictive_entropy(predictions), truth["predictive_entropy"])
    close(predictive_entropy(predictions) - bald(predictions), truth["expected_entropy"])
    close(bald(predictions), truth["bald"])
    close(csd(predictions, LABELS), truth["csd"])
    close(information_gain(predictions, LABELS), truth["information_gain"])
    close(epig(predictions), truth["epig"])
    for label, column in enumerate(np.transpose(truth["csd_every_label"])):
        close(csd(predictions, np.full(6, label)), column)
    for target, column in enumerate(np.transpose(truth["epig_pairs"])):
        close(epig(predictions, PROBS[[target]]), column)
    for method, single in (("batchbald", "bald"), ("batchcsd", "csd")):
        picks = rank(predictions, method=method, budget=3, rng=rng, labels=LABELS)
        assert picks.rows.tolist() == truth[method]["order"]
        close(picks.scores.cumsum(), truth[method]["joint_scores"])
        top = rank(predictions, method=single, budget=3, rng=rng, labels=LABELS)
        assert top.rows.tolist() == truth[method]["top3_by_single_score"]


@pytest.mark.parametrize("method", ["batchbald", "batchcsd"])
@pytest.mark.parametrize("weighting", ["uniform", "weighted"])
def test_oracle_values_of_the_batches_not_chosen(weighting, method, rng):
    truth = ORACLE["acquisition"][weighting]
    weights = [float(Fraction(weight)) for weight in truth["weights"]]
    for step, totals in enumerate(truth[method]["candidate_scores_per_step"]):
        for row in (row for row, total in enumerate(totals) if total is not None):
            rows = [*truth[method]["order"][:step], row]
            batch = Predictions(PROBS[rows], weights=weights)
            picks = rank(batch, method=method, budget=None, rng=rng, labels=LABELS[rows])
            close(picks.scores.sum(), totals[row])


@pytest.mark.parametrize("name", ["not_submodular", "not_monotone", "impossible_batch"])
def test_counterexamples_of_batches(name, rng):
    case = ORACLE["counterexamples"][f"csd_{name}"]
    probs = two_labels(case["likelihoods_item_by_member"])
    close(csd(probs, [0, 0]), case["each_alone"])
    both = np.nan if case["both"] == "undefined" else case["both"]
    close(batchcsd(probs, [0, 0], 2, rng).scores.sum(), both)


@pytest.mark.parametrize("name", ["zero_for_unanimously_unlikely_label", "reaches_log_k"])
def test_counterexamples_of_single_labels(name):
    case = ORACLE["counterexamples"][f"csd_{name}"]
    close(csd(two_labels(case["likelihoods_item_by_member"]), [0]), case["csd"])


def test_gain_differs_from_surprise():
    case = ORACLE["counterexamples"]["gain_differs_from_surprise"]
    predictions = Predictions(two_labels([case["likelihoods"]]), weights=case["weights"])
    close(csd(predictions, [0]), case["surprise"])
    close(information_gain(predictions, [0]), case["information_gain"])


@given(st.integers(0, 1000), st.integers(2, 6), st.integers(2, 4))
def test_bounds_and_averages(seed, n_draws, n_labels):
    rng = np.random.default_rng(seed)
    probs, weights = random_probs(rng, (5, n_draws, n_labels)), rng.dirichlet(np.ones(n_draws))
    predictions = Predictions(probs, weights=weights)
    scores = bald(predictions)
    assert (epig(predictions) >= 0).all()
    assert (epig(predictions) <= scores + 1e-9).all()
    assert (scores <= min(entropy(weights), math.log(n_labels)) + 1e-9).all()
    for score in (csd, information_gain):
        by_label = np.transpose([score(predictions, [label] * 5) for label in range(n_labels)])
        close((by_label * (weights @ probs)).sum(axis=1), scores)


@pytest.mark.parametrize("seed", range(3))
def test_lazy_batchbald_is_the_greedy_one(seed):
    rng = np.random.default_rng(seed)
    probs, weights = random_probs(rng, (70, 12, 3)), rng.dirichlet(np.full(12, 3.0))
    rows, totals = slow_batchbald(probs, weights, 4)
    picks = batchbald(Predictions(probs, weights=weights), 4, rng)
    assert picks.rows.tolist() == rows
    close(picks.scores.cumsum(), totals)


@pytest.mark.parametrize("form", ["probabilities", "log-probabilities", "logits"])
@pytest.mark.parametrize("shape", [(50, 10), (500, 3), (3, 500)])
def test_float32_bald_keeps_the_digits_of_large_and_small_scores(form, shape, rng):
    spreads = np.geomspace(1e-4, 30, 60)[:, None, None]
    logits = 3 * rng.normal(size=(60, 1, shape[1])) + spreads * rng.normal(size=(60, *shape))
    with np.errstate(divide="ignore"):
        probs = softmax(logits, axis=2).astype(np.float32)
        values = {"probabilities": probs, "log-probabilities": np.log(probs), "logits": logits}
    stored = values[form].astype(np.float32)
    exact = stored.astype(np.float64)
    exact = exact if form == "probabilities" else softmax(exact, axis=2)
    exact /= exact.sum(axis=2, keepdims=True)
    truth = entropy(exact.mean(axis=1), axis=1) - entropy(exact, axis=2).mean(axis=1)
    scores = bald(Predictions(stored, form=form))
    assert truth.min() < 1e-7 < 1 < truth.max()
    assert_allclose(scores, truth, rtol=0, atol=3e-6)
    assert_allclose(scores, truth, rtol=1e-3, atol=1e-11)


def test_float32_batchbald_makes_the_picks_of_float64(rng):
    probs = random_probs(rng, (300, 30, 6), concentration=2).astype(np.float32)
    single, double = (
        batchbald(values, 6, np.random.default_rng(0), samples=1500)
        for values in (probs, probs.astype(np.float64))
    )
    assert_array_equal(single.rows, double.rows)
    assert_allclose(single.scores, double.scores, rtol=0, atol=3e-6)


def test_equal_float32_examples_tie_wherever_they_lie(rng):
    probs = np.repeat(random_probs(rng, (1, 7, 5)).astype(np.float32), 1001, axis=0)
    assert len(set(bald(probs))) == 1


def test_threads_change_neither_the_scores_nor_the_first_fault(rng, monkeypatch):
    probs = random_probs(rng, (200, 5, 3)).astype(np.float32)
    expected = bald(probs)
    monkeypatch.setattr(arrays, "_CHUNK_NUMBERS", 1000)
    with threadpool_limits(3):
        close(bald(probs), expected)
        probs[[90, 150]] = np.nan
        with pytest.raises(InputError, match="example 90,"):
            bald(probs)


def test_sampled_batchbald_is_near_the_exact_one(rng):
    probs = random_probs(rng, (400, 60, 4), concentration=2)
    exact = batchbald(probs, 7, rng)
    sampled = batchbald(probs, 7, rng, samples=1100)
    truth = joint_information(probs[sampled.rows], np.full(60, 1 / 60))
    assert sampled.scores.sum() == pytest.approx(truth, rel=0.005)
    assert truth == pytest.approx(exact.scores.sum(), rel=0.005)


@pytest.mark.parametrize("seed", range(4))
def test_sampling_error_stays_small_once_every_outcome_is_rare(seed):
    rng = np.random.default_rng(seed)
    probs = random_probs(rng, (13, 20, 2), concentration=2)
    estimate = batchbald(probs, None, rng, samples=500).scores.sum()
    assert estimate == pytest.approx(joint_information(probs, np.full(20, 1 / 20)), rel=0.01)


def test_batchbald_passes_over_copies_that_bald_takes(rng):
    probs = np.repeat(random_probs(rng, (6, 40, 3), concentration=0.05), 4, axis=0)
    assert len(set(rank(probs, method="bald", budget=3, rng=rng).rows // 4)) == 1
    assert len(set(batchbald(probs, 3, rng).rows // 4)) == 3


def test_powerbald_picks_in_proportion_to_bald(rng):
    firsts = [powerbald(PROBS, 1, rng).rows[0] for _ in range(2000)]
    shares = np.bincount(firsts, minlength=6) / len(firsts)
    assert_allclose(shares, bald(PROBS) / bald(PROBS).sum(), atol=0.03)


def test_certain_predictions():
    probs = [[[1, 0], [1, 0]], [[1, 0], [0, 1]], [[0.6, 0.4], [0.4, 0.6]]]
    assert_allclose(bald(probs), [0, 0.693147, 0.020136], atol=1e-6)


def test_likelihoods_too_small_for_a_float(rng):
    logits = np.zeros((3, 2, 2))
    logits[:, :, 0] = [-2000, -2000 + math.log(4)]
    picks = batchcsd(Predictions(logits, form="logits"), [0, 0, 0], 2, rng)
    close(picks.scores.sum(), ORACLE["counterexamples"]["csd_not_submodular"]["both"])


def test_a_draw_of_weight_zero_drops_out(rng):
    without, weighted = PROBS[:, 1:], Predictions(PROBS, weights=[0, 1, 1, 1])
    for method in ARRAY_METHODS:
        first, second = (
            rank(each, method=method, budget=2, rng=np.random.default_rng(0), labels=LABELS)
            for each in (without, weighted)
        )
        close(first.scores, second.scores)


@pytest.mark.parametrize("method", ["csd", "batchcsd"])
def test_a_label_that_every_draw_rules_out_is_flagged_and_last(method, rng):
    probs = two_labels([[0, 0], [0.5, 0.5], [0.2, 0.6]])
    with pytest.warns(LindleyWarning, match="rules out the label of 1 .* example 0"):
        picks = rank(probs, method=method, budget=None, rng=rng, labels=[0, 0, 0])
    assert picks.rows.tolist() == [2, 1, 0]
    assert np.isnan(picks.scores).tolist() == [False, False, True]


@pytest.mark.parametrize("method", ARRAY_METHODS)
def test_identical_rows_give_different_picks_the_same_for_a_seed(method):
    probs, labels = np.repeat(PROBS[:1], 8, axis=0), np.zeros(8, dtype=int)
    first, again = (
        rank(probs, method=method, budget=5, rng=np.random.default_rng(3), labels=labels).rows
        for _ in range(2)
    )
    assert len(set(first)) == 5
    assert_array_equal(first, again)


@pytest.mark.parametrize("n_draws", [1, 7])
@pytest.mark.parametrize("method", ["bald", "powerbald", "batchbald", "epig", "csd", "batchcsd"])
def test_draws_without_disagreement_score_exactly_zero(method, n_draws, rng):
    probs = np.repeat(random_probs(rng, (300, 1, 5)).astype(np.float32), n_draws, axis=1)
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        picks = rank(probs, method=method, budget=None, rng=rng, labels=probs[:, 0].argmax(axis=1))
    assert {str(notice.message) for notice in notices} == {
        "The draws carry no disagreement, so every score is 0."
    }
    assert not picks.scores.any()


def test_rounded_probabilities_are_renormalised(rng):
    close(predictive_entropy([[[0.333, 0.333, 0.333]]]), math.log(3))
    probs = random_probs(rng, (50, 8, 10))
    assert_allclose(bald(probs.astype(np.float16)), bald(probs), atol=1e-3)


@pytest.mark.parametrize(
    "values", [PROBS * 0.98, np.log(PROBS + 1e-9), PROBS.transpose(0, 2, 1), PROBS * 2 - 1 / 3]
)
def test_anything_else_is_refused_with_a_hint(values):
    with pytest.raises(InputError, match=r"example 0, draw 0.*logits.*axes"):
        bald(values)


@pytest.mark.parametrize("form", ["probabilities", "log-probabilities", "logits"])
@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_values_that_are_not_numbers_are_named(form, fault):
    values = np.full((6, 3, 2), 0.5 if form == "probabilities" else math.log(0.5))
    values[4, 2, 1] = fault
    with pytest.raises(InputError, match="example 4, draw 2"):
        bald(Predictions(values, form=form))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bald(PROBS[0]), r"shape \(4, 3\)"),
        (lambda: bald(PROBS[:0]), "at least one"),
        (lambda: bald(PROBS.astype(str)), "real numbers"),
        (lambda: Predictions(PROBS, form="logit"), "Did you mean 'logits'"),
        (lambda: Predictions(PROBS, weights=[1, 1]), "each of the 4 draws"),
        (lambda: Predictions(PROBS, weights=[1, 1, 1, -1]), "negative"),
        (lambda: csd(PROBS, LABELS[:3]), "6 examples"),
        (lambda: csd(PROBS, LABELS + 1), "Example 2 has the label 3"),
        (lambda: csd(PROBS, LABELS - 1), "Example 0 has the label -1"),
        (lambda: csd(PROBS, LABELS.astype(str)), "positions"),
        (lambda: epig(PROBS, PROBS[:, :2]), "same draws"),
        (lambda: rank(PROBS, method="csd", budget=1, rng=None), "--labels"),
        (lambda: rank(PROBS, method="lift", budget=1, rng=None), "coreset"),
        (lambda: rank(PROBS, method="bald", budget=0, rng=None), "from 1 up"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("method", ["batchbald", "batchcsd"])
def test_a_long_batch_stays_finite_and_tells_of_saturation(method, rng):
    probs = random_probs(rng, (70, 4, 10), concentration=4).astype(np.float32)
    with pytest.warns(LindleyWarning, match="saturate at ln K"):
        picks = rank(probs, method=method, budget=60, rng=rng, labels=rng.integers(10, size=70))
    assert len(set(picks.rows)) == 60
    assert np.isfinite(picks.scores).all()
    assert picks.scores.sum() == pytest.approx(math.log(4), rel=0.05)


@pytest.mark.filterwarnings("error::lindley.core.errors.LindleyWarning")
def test_a_short_batch_raises_no_notice(rng):
    assert len(batchbald(PROBS, 3, rng).rows) == 3


@pytest.mark.parametrize("method", ARRAY_METHODS)
def test_a_budget_above_the_pool_gives_the_pool(method, rng):
    with pytest.warns(LindleyWarning, match="only 6 examples are left"):
        picks = rank(PROBS, method=method, budget=9, rng=rng, labels=LABELS)
    assert sorted(picks.rows) == list(range(6))


@pytest.mark.parametrize("method", ARRAY_METHODS)
def test_chunks_change_nothing_and_the_callers_arrays_are_unchanged(method, monkeypatch):
    probs, labels = PROBS * 1.001, LABELS.copy()
    probs.flags.writeable = labels.flags.writeable = False
    whole = rank(probs, method=method, budget=4, rng=np.random.default_rng(0), labels=labels)
    monkeypatch.setattr(arrays, "_CHUNK_NUMBERS", 1)
    chunked = rank(probs, method=method, budget=4, rng=np.random.default_rng(0), labels=labels)
    assert_array_equal(whole.rows, chunked.rows)
    close(whole.scores, chunked.scores)


def test_a_memory_mapped_tensor_is_never_read_whole(tmp_path, rng, monkeypatch):
    probs = random_probs(rng, (4000, 25, 10))
    np.save(tmp_path / "probs.npy", probs)
    expected = bald(probs)
    monkeypatch.setattr(arrays, "_CHUNK_NUMBERS", 160_000)
    tracemalloc.start()
    scores = bald(np.load(tmp_path / "probs.npy", mmap_mode="r"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    close(scores, expected)
    assert peak < probs.nbytes / 10


@pytest.mark.parametrize("form", ["logits", "probabilities", "log-probabilities"])
def test_a_single_output_is_a_binary_model(form, rng):
    logits, labels = 3 * rng.normal(size=(20, 6, 1)), rng.integers(2, size=20)
    both = softmax(np.concatenate([0 * logits, logits], axis=2), axis=2)
    outputs = {"probabilities": both[..., 1:], "log-probabilities": np.log(both[..., 1:])}
    single = Predictions(outputs.get(form, logits), form=form)
    assert_allclose(predictive_entropy(single), entropy(both.mean(axis=1), axis=1))
    assert_allclose(bald(single), bald(both))
    assert_allclose(csd(single, labels), csd(both, labels))
    assert_allclose(epig(single, single), epig(both, both))


@pytest.mark.parametrize("form", ["probabilities", "log-probabilities"])
def test_a_binary_models_logits_do_not_pass_for_probabilities(form):
    with pytest.raises(InputError, match=r"example 1, draw 0 .* outside 0 to 1.*--logits"):
        bald(Predictions([[[0.0], [0.0]], [[2.5], [0.0]]], form=form))
