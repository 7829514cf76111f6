import numpy as np
import pytest
from scipy import stats

from lindley.probing import Estimate, mean_of_repeats, mean_on_test


def test_one_repeat_of_single_examples_is_student_s_interval(rng):
    values = rng.normal(size=30)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    for found in (mean_on_test(values[None], np.arange(30)), mean_of_repeats(values)):
        assert (found.low, found.high) == pytest.approx(expected)


def test_the_closed_form_equals_resampling_sentences(rng):
    groups = np.repeat(np.arange(300), rng.integers(1, 20, size=300))
    values = rng.normal(size=300)[groups] + rng.normal(size=len(groups))
    draws = rng.integers(300, size=(4000, 300))
    means = np.bincount(groups, values)[draws].sum(axis=1) / np.bincount(groups)[draws].sum(axis=1)
    found = mean_on_test(values[None], groups)
    assert (found.low, found.high) == pytest.approx(np.quantile(means, [0.025, 0.975]), abs=0.01)


@pytest.mark.parametrize(
    ("by_repeat", "by_group", "by_cell"), [(1, 0, 0.1), (0, 1, 0.1), (0.2, 1, 1), (0, 0, 1)]
)
def test_coverage_holds_whichever_sample_varies_most(by_repeat, by_group, by_cell, rng):
    groups = np.arange(120) // 3

    def covers():
        values = by_repeat * rng.normal(size=(5, 1)) + by_group * rng.normal(size=40)
        values = values + by_cell * rng.normal(size=(5, 40))
        return mean_on_test(values[:, groups], groups).sign == 0

    assert 0.92 <= np.mean([covers() for _ in range(1000)]) <= 0.995


def test_counting_some_examples_equals_dropping_the_rest(rng):
    values, groups = rng.normal(size=(3, 60)), np.arange(60) // 4
    kept = np.arange(60) < 37
    masked = mean_on_test(values, groups, np.tile(kept, (3, 1)))
    dropped = mean_on_test(values[:, kept], groups[kept])
    assert (masked.value, masked.high) == pytest.approx((dropped.value, dropped.high))


def test_too_little_data_gives_no_interval_rather_than_a_narrow_one():
    values = np.array([[1.0, 3.0]])
    assert mean_on_test(values, np.array([0, 0])) == Estimate(2.0)
    assert mean_on_test(values, np.array([0, 1]), values > 9) == Estimate(None)
    assert mean_of_repeats(np.array([2.0])) == Estimate(2.0)
