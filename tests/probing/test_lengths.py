import numpy as np
import pytest

from lindley.probing import Estimate, sample_complexity, surplus_description_length, turns_positive


def band(values, margin=0.0):
    return [Estimate(value, value - margin, value + margin) for value in values]


def test_sdl_at_every_size_is_the_plain_sum():
    found = surplus_description_length([1, 2, 3, 4], band([2, 1.5, 0.5, 0.2], 0.25), 1, 3)
    assert found == Estimate(2 + 1 + 0.5, 2 + 0.75 + 0.25, 2 + 1.25 + 0.75)


def test_sdl_on_a_log_grid_is_near_the_sum_over_all_sizes():
    sizes = np.unique(np.geomspace(1, 10_000, 25).round().astype(int)).tolist()
    loss = 4 / (1 + np.arange(10_001)) ** 0.3
    found = surplus_description_length(sizes, band(loss[sizes]), 0.5, loss[0])
    assert found.value == pytest.approx((loss - 0.5).clip(min=0).sum(), rel=0.01)


def test_a_curve_that_never_reaches_epsilon_gives_lower_bounds():
    losses = band([3, 2], 0.1)
    assert sample_complexity([1, 10], losses, 1) == Estimate(10, 10, None, "lower")
    found = surplus_description_length([1, 10], losses, 1, 3)
    assert (found.bound, found.high) == ("lower", None)


def test_a_threshold_is_exact_only_if_the_size_before_was_measured():
    losses = band([3, 1.2, 0.9, 0.1], 0.25)
    assert sample_complexity([1, 10, 100, 1000], losses, 1) == Estimate(100, 2, 1000, "upper")
    assert sample_complexity([1, 2, 3, 4], losses, 1) == Estimate(3, 2, 4)


def test_information_turns_positive_only_when_it_stays_so():
    assert turns_positive([1, 2, 3, 4], band([0.1, -0.3, 0.2, 1])).value == 3
    assert turns_positive([1, 2], band([0.1, 0])).bound == "lower"
