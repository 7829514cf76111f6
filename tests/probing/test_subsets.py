import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lindley import InputError, LindleyWarning
from lindley.probing import choose_sizes, control_labels, ordering, random_half


@given(st.integers(1, 10**7))
def test_default_sizes_rise_from_one_to_all(n_examples):
    sizes = choose_sizes(None, n_examples)
    assert (sizes[0], sizes[-1]) == (1, n_examples)
    assert sizes == sorted(set(sizes))
    assert len(sizes) <= 25


def test_sizes_are_sorted_and_cut_to_the_data():
    assert choose_sizes([10, "all", 0, np.int64(10)], 50) == [0, 10, 50]
    with pytest.warns(LindleyWarning, match="there are 50"):
        assert choose_sizes([10, 99], 50) == [10, 50]


@pytest.mark.parametrize("sizes", [[], [-1], [1.5], ["many"], 10, "1,10"])
def test_other_sizes_are_refused(sizes):
    with pytest.raises(InputError, match="whole numbers"):
        choose_sizes(sizes, 50)


def test_an_ordering_depends_on_seed_and_repeat_alone():
    orders = [tuple(ordering(50, "random", *key)) for key in [(0, 0), (0, 1), (1, 0), (0, 0)]]
    assert orders[0] == orders[3]
    assert len(set(orders)) == 3
    assert sorted(orders[0]) == ordering(50, "file", 3, 4).tolist() == list(range(50))


def test_control_labels_follow_the_type_at_the_training_frequencies(rng):
    labels = control_labels(np.arange(20_000) % 10_000, np.array([0, 0, 0, 2]), rng)
    np.testing.assert_array_equal(labels[:10_000], labels[10_000:])
    np.testing.assert_allclose(np.bincount(labels) / len(labels), [0.75, 0, 0.25], atol=0.02)


def test_a_half_takes_whole_groups_and_differs_between_repeats():
    groups = np.arange(103) % 20
    first, second = (random_half(103, groups, 0, repeat) for repeat in range(2))
    assert len(set(first)) == len(first) == 51
    assert set(first) != set(second)
    taken = np.bincount(groups[first], minlength=20)
    assert ((taken > 0) & (taken < np.bincount(groups))).sum() <= 1
