"""Shares and scores from random checks: against counting, enumeration and closed forms."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, hypergeom
from sklearn.metrics import precision_recall_fscore_support

from lindley.core.examples import UNLABELLED
from lindley.estimation import CheckedPredictions, membership
from lindley.estimation._strata import strata

QUANTITIES = ("shares", "accuracy", "precision", "recall", "f1")


def population(n_rows, shares, accuracy, telling=0.0, seed=0):
    """Predictions, their confidence, and the truth."""
    rng, n_classes = np.random.default_rng(seed), len(shares)
    truth = rng.choice(n_classes, n_rows, p=shares)
    is_wrong = rng.random(n_rows) > accuracy
    predicted = np.where(is_wrong, truth + rng.integers(1, n_classes, n_rows), truth) % n_classes
    return predicted, rng.normal(size=n_rows) - telling * is_wrong, truth


def one_each(n_classes):
    return membership([[each] for each in range(n_classes)], range(n_classes))


def checked(predicted, confidence, truth, rows):
    is_checked = np.isin(np.arange(len(truth)), rows)
    n_classes = max(predicted.max(), truth.max()) + 1
    labels, every = np.where(is_checked, truth, UNLABELLED), np.ones(len(truth), dtype=bool)
    return CheckedPredictions(one_each(n_classes), predicted, confidence, labels, every, is_checked)


def true_values(predicted, truth):
    labels = range(max(predicted.max(), truth.max()) + 1)
    *scores, counts = precision_recall_fscore_support(
        truth, predicted, labels=labels, zero_division=np.nan
    )
    values = (counts / len(truth), np.array([np.mean(predicted == truth)]), *scores)
    return dict(zip(QUANTITIES, values, strict=True))


def covers(found, value):
    return (found.low <= value + 1e-12) & (value - 1e-12 <= found.high)


def test_checking_every_row_gives_scikit_learns_scores_exactly():
    predicted, confidence, truth = population(200, [0.5, 0.3, 0.2], 0.7, 1)
    predicted[:5] = UNLABELLED
    rows = checked(predicted, confidence, truth, range(200))
    for name, value in true_values(predicted, truth).items():
        np.testing.assert_allclose(getattr(rows, name)(), [value] * 3, err_msg=name)


@pytest.mark.parametrize(
    ("n_rows", "shares", "accuracy", "telling", "n_checks"),
    [
        pytest.param(3000, [0.6, 0.3, 0.1], 0.8, 2, 150, id="ordinary"),
        pytest.param(3000, [0.98, 0.02], 0.97, 1, 50, id="rare class"),
        pytest.param(3000, [0.98, 0.02], 0.5, 0, 150, id="rare class and useless model"),
        pytest.param(3000, [0.7, 0.3], 0.75, 6, 100, id="confidence that tells all"),
        pytest.param(3000, [0.7, 0.3], 0.2, -2, 20, id="misleading model"),
        pytest.param(300, [0.6, 0.37, 0.03], 0.9, 1, 250, id="most rows checked"),
    ],
)
def test_intervals_cover(n_rows, shares, accuracy, telling, n_checks, rng):
    predicted, confidence, truth = population(n_rows, shares, accuracy, telling)
    samples = [rng.choice(n_rows, n_checks, replace=False) for _ in range(300)]
    draws = [checked(predicted, confidence, truth, rows) for rows in samples]
    for name, value in true_values(predicted, truth).items():
        coverage = np.mean([covers(getattr(each, name)(), value) for each in draws], axis=0)
        assert coverage.mean() >= 0.93, name
        assert coverage.min() >= 0.91, name


@pytest.mark.parametrize(("flipped", "n_checks"), [(0.05, 50), (0.05, 200), (0.5, 100)])
def test_intervals_cover_for_tags(flipped, n_checks, rng):
    truth = rng.random((2000, 6)) < [0.6, 0.3, 0.2, 0.1, 0.05, 0.02]
    truth[:, 2] |= truth[:, 3]
    said = truth ^ (rng.random(truth.shape) < flipped)
    confidence = rng.normal(size=2000) - (said != truth).sum(axis=1)
    sets, codes = np.unique(np.r_[said, truth], axis=0, return_inverse=True)
    members, (predicted, labels) = (
        membership(map(np.flatnonzero, sets), range(6)),
        np.split(codes, 2),
    )

    def drawn(n):
        is_checked, every = rng.permutation(2000) < n, np.ones(2000, bool)
        known = np.where(is_checked, labels, UNLABELLED)
        return CheckedPredictions(members, predicted, confidence, known, every, is_checked)

    *scores, _ = precision_recall_fscore_support(truth, said)
    values = (truth.mean(axis=0), np.array([np.mean(predicted == labels)]), *scores)
    whole, draws = drawn(2000), [drawn(n_checks) for _ in range(150)]
    for name, value in zip(QUANTITIES, values, strict=True):
        np.testing.assert_allclose(getattr(whole, name)(), [value] * 3, err_msg=name)
        assert np.mean([covers(getattr(each, name)(), value) for each in draws]) >= 0.92, name


@pytest.mark.parametrize("n_checks", [10, 50, 150])
def test_the_exact_coverage_of_a_share_that_the_model_knows_nothing_of(n_checks):
    n_rows, counts = 1000, np.arange(n_checks + 1)
    ends = []
    for count in counts:
        truth = (np.arange(n_rows) < count).astype(int)
        rows = checked(np.zeros(n_rows, int), np.ones(n_rows), truth, range(n_checks))
        ends.append(np.array(replace(rows, members=one_each(2)).shares())[1:, 1])
    (low, high), totals = np.transpose(ends) * n_rows, np.arange(n_rows + 1)[:, None]
    is_covered = (low <= totals + 1e-9) & (totals - 1e-9 <= high)
    coverage = (hypergeom.pmf(counts, n_rows, totals, n_checks) * is_covered).sum(axis=1)
    assert coverage.min() > 0.925
    assert coverage.mean() > 0.95


def test_without_a_model_the_interval_is_nearly_wilsons():
    truth = (np.arange(100_000) < 60).astype(int)
    found = checked(np.zeros_like(truth), np.ones(len(truth)), truth, range(200)).shares()
    wilson = binomtest(60, 200).proportion_ci(method="wilson")
    assert np.array(found)[:, 1] == pytest.approx([0.3, *wilson], abs=0.003)


def test_the_estimate_corrects_the_models_count_by_its_errors():
    # The model gives 200 rows to class 1. Of their checks 90% are right, and of the others' 75%.
    predicted, truth = np.repeat([1, 0], [200, 800]), np.repeat([1, 0], [200, 800])
    truth[:2], truth[200:210] = 0, 1
    rows = checked(predicted, np.ones(1000), truth, [*range(20), *range(200, 240)])
    assert rows.shares().estimate == pytest.approx([0.62, 0.38])
    assert rows.accuracy().estimate == pytest.approx([0.78])
    assert rows.precision().estimate == pytest.approx([0.75, 0.9])
    assert rows.recall().estimate == pytest.approx([600 / 620, 180 / 380])
    assert rows.f1().estimate == pytest.approx([1200 / 1420, 360 / 580])


def test_accuracy_is_unbiased_over_every_small_sample():
    predicted, confidence, truth = population(9, [0.5, 0.5], 0.6, seed=1)
    draws = [checked(predicted, confidence, truth, rows) for rows in combinations(range(9), 3)]
    mean = np.mean([each.accuracy().estimate for each in draws])
    assert mean == pytest.approx(np.mean(predicted == truth))


def test_predictions_and_then_confidence_narrow_the_intervals(rng):
    predicted, confidence, truth = population(5000, [0.5, 0.5], 0.85, 3)
    rows, flat = rng.choice(5000, 400, replace=False), np.ones(5000)
    models = [(np.zeros_like(truth), flat), (predicted, flat), (predicted, confidence)]
    shares = [checked(*model, truth, rows).shares() for model in models]
    counting, by_label, by_confidence = ((each.high - each.low)[0] for each in shares)
    assert by_label / counting == pytest.approx(2 * np.sqrt(0.85 * 0.15), abs=0.08)
    assert by_confidence < 0.8 * by_label


def test_what_no_check_defines_may_be_anything():
    predicted, truth = np.repeat([0, 1], [90, 10]), np.repeat([0, 1], [90, 10])
    rows = checked(predicted, np.ones(100), truth, range(20))
    for name in ("precision", "recall", "f1"):
        np.testing.assert_array_equal(np.array(getattr(rows, name)())[:, 1], [np.nan, 0, 1])
    assert rows.shares().low[1] == 0
    assert rows.shares().high[1] > 0.1
    for name in QUANTITIES:
        estimate, low, high = getattr(rows[np.arange(50, 100)], name)()
        assert np.isnan(estimate).all()
        assert (low == 0).all()
        assert (high == 1).all()


def test_rows_outside_the_draw_count_with_their_label_or_as_any_class():
    truth = np.repeat([0, 1, 1], [60, 30, 10])
    rows = checked(np.zeros(100, int), np.ones(100), truth, range(60))
    labels = np.where(np.arange(100) < 90, truth, UNLABELLED)
    found = replace(rows, labels=labels, is_candidate=rows.is_checked).shares()
    assert found.low == pytest.approx([0.6, 0.3])
    assert found.high == pytest.approx([0.7, 0.4], abs=0.01)


@given(st.integers(0, 2**32), st.integers(1, 120), st.integers(2, 6), st.floats(0, 1))
def test_every_estimate_lies_in_its_interval_and_order_does_not_matter(seed, n, n_classes, drawn):
    rng = np.random.default_rng(seed)
    predicted, confidence, truth = population(n, rng.dirichlet([0.5] * n_classes), 0.7, 1, seed)
    predicted[rng.random(n) < 0.05] = UNLABELLED
    rows = checked(predicted, confidence.round(), truth, np.flatnonzero(rng.random(n) < drawn))
    is_known = ~rows.is_checked & (rng.random(n) < 0.2)
    rows = replace(rows, labels=np.where(is_known, truth, rows.labels), is_candidate=~is_known)
    for name in QUANTITIES:
        estimate, low, high = found = getattr(rows, name)()
        assert ((low >= 0) & (low <= high) & (high <= 1)).all()
        assert (np.isnan(estimate) | covers(found, estimate)).all()
        np.testing.assert_allclose(getattr(rows[rng.permutation(n)], name)(), found, atol=1e-9)


@given(st.integers(0, 2**32), st.integers(10, 600))
def test_each_stratum_has_ten_checks_and_keeps_ties_together(seed, n_checks):
    rng = np.random.default_rng(seed)
    predicted, confidence, _ = population(800, rng.dirichlet([0.3] * 8), 0.9, 0, seed)
    confidence, is_checked = confidence.round(1), rng.permutation(800) < n_checks
    found = strata(predicted, confidence, is_checked)
    assert np.bincount(found[is_checked], minlength=found.max() + 1).min() >= 10
    kinds = set(zip(predicted, confidence, strict=True))
    assert len(set(zip(predicted, confidence, found, strict=True))) == len(kinds)
