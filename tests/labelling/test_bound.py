"""The rule behind `certify`, against enumeration."""

from itertools import combinations, product
from math import comb

import numpy as np
import pytest
from scipy.stats import binom

from lindley.labelling.certifying._bound import Bound, errors_within

N = 11


def worst_risk(bound):
    """The chance of too many wrong labels, for the worst of all models."""
    wrong = np.array(list(product([False, True], repeat=N)))
    stops = {tuple(found): bound.n_accepted(found) for found in wrong}
    accepted = np.arange(N) < np.array(list(stops.values()))[:, None]
    bits, failures = 2 ** np.arange(N)[::-1], 0
    for sample in combinations(range(N), bound.n_checks):
        checked = np.isin(np.arange(N), sample)
        kept = accepted[(wrong & checked) @ bits] & wrong & ~checked
        failures += kept.sum(axis=1) > bound.n_errors
    return failures.max() / comb(N, bound.n_checks)


@pytest.mark.parametrize(("n_errors", "n_checks"), [(0, 9), (1, 9), (2, 7), (3, 7), (4, 6), (5, 5)])
def test_no_model_breaks_the_bound_and_one_more_failed_check_would(n_errors, n_checks):
    bound, bolder = Bound(N, n_errors, n_checks), Bound(N, n_errors, n_checks)
    vars(bolder)["tolerance"] = bound.tolerance + 1
    assert worst_risk(bound) <= 0.05 < worst_risk(bolder)


def test_everything_is_accepted_if_every_unchecked_label_may_be_wrong():
    assert Bound(10, 3, 7).n_accepted(np.arange(10) < 7) == 10


@pytest.mark.parametrize(("n_rows", "n_checks"), [(2299, 300), (50_000, 2000), (10**9, 500)])
def test_it_tolerates_what_clopper_pearson_does_and_no_more_of_an_endless_table(n_rows, n_checks):
    binomial = np.flatnonzero(binom.cdf(np.arange(n_checks), n_checks, 0.05) <= 0.05)[-1]
    tolerance = Bound(n_rows, errors_within(0.05, n_rows), n_checks).tolerance
    assert tolerance == binomial if n_rows == 10**9 else tolerance > binomial


def test_the_fewest_checks_are_just_enough():
    assert Bound(10**7, 500_000, 1).fewest_checks == 59  # 0.95⁵⁹ < 0.05 < 0.95⁵⁸
    fewest = Bound(200, 10, 1).fewest_checks
    assert [Bound(200, 10, n).tolerance for n in (fewest - 1, fewest)] == [-1, 0]


def test_a_share_is_counted_exactly():
    assert (errors_within(0.29, 100), errors_within(0.05, 2299)) == (29, 114)
