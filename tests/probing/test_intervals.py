import numpy as np
import pytest
from scipy import stats

from lindley.probing import Estimate, Results, mean_of_repeats, mean_on_new_data, mean_on_test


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


@pytest.mark.parametrize("n", [10, 50, 90, 100])
def test_coverage_holds_over_training_sets_however_much_the_subsets_overlap(n, rng):
    """The learner's result is the mean of its examples, whose expectation is 0."""
    groups = np.arange(50)

    def covers():
        train, test = rng.normal(size=100), 0.01 * rng.normal(size=50)

        def results(size, share):
            means = [rng.permutation(train)[:size].mean() for _ in range(5)]
            return Results(np.add.outer(means, test), share=share)

        own, halves = (results(n, 0), results(50, 0.5)) if n > 50 else (results(n, n / 100), None)
        return mean_on_new_data(own, groups, neutral=0, halves=halves).sign == 0

    assert 0.92 <= np.mean([covers() for _ in range(400)]) <= 0.985


@pytest.mark.parametrize("n_test", [10, 30, 100])
def test_an_easy_task_is_covered_though_its_test_set_may_hold_no_mistake(n_test, rng):
    log_odds = 4 * (2 + rng.normal(size=(300, n_test)))
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    true_loss = np.average(np.logaddexp(0, -4 * (2 + nodes)), weights=weights)
    for samples, truth, neutral in (
        (np.logaddexp(0, -log_odds), true_loss, np.log(2)),
        (log_odds > 0, stats.norm.cdf(2), 0.5),
    ):
        groups = np.arange(n_test)
        found = [mean_on_new_data(Results(each[None]), groups, neutral=neutral) for each in samples]
        assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.93


@pytest.mark.parametrize(("group_size", "n_groups"), [(1, 30), (6, 5)])
def test_no_mistake_gives_wilson_s_interval_for_the_groups(group_size, n_groups):
    groups = np.arange(30) // group_size
    found = mean_on_new_data(Results(np.ones((5, 30))), groups, neutral=0.5)
    expected = stats.binomtest(n_groups, n_groups).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected)


def test_reversing_a_difference_reverses_its_interval(rng):
    values, groups = rng.exponential(size=(5, 40)), np.arange(40) // 2
    forth, back = (
        mean_on_new_data(Results(each, share=0.3), groups, neutral=0) for each in (values, -values)
    )
    assert (forth.low, forth.high) == pytest.approx((-back.high, -back.low))


@pytest.mark.parametrize("n_groups", [5, 20])
def test_the_interval_covers_where_a_few_test_groups_hold_most_examples(rng, n_groups):
    def covers():
        groups = np.repeat(np.arange(n_groups), rng.lognormal(3, 1, n_groups).astype(int) + 1)
        values = rng.normal(size=n_groups)[groups] + rng.normal(size=len(groups))
        estimate = mean_on_test(values[None], groups)
        return estimate.low <= 0 <= estimate.high

    assert np.mean([covers() for _ in range(600)]) >= 0.93


@pytest.mark.parametrize("sizes", [[270, 30], [50] * 5, [100] * 3 + [1] * 100])
def test_an_accuracy_is_covered_although_a_few_large_groups_may_all_be_easy(sizes, rng):
    groups, truth = np.repeat(np.arange(len(sizes)), sizes), stats.norm.cdf(1.5 / np.sqrt(2))

    def covers():
        margins = 1.5 + rng.normal(size=len(sizes))[groups] + rng.normal(size=(1, len(groups)))
        estimate = mean_on_new_data(Results(margins > 0), groups, neutral=0.5)
        return estimate.low <= truth <= estimate.high

    assert np.mean([covers() for _ in range(400)]) >= 0.94
