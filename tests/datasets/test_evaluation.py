import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lindley import InputError, LindleyWarning
from lindley.datasets import for_evaluation, load


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
@given(st.lists(st.tuples(st.sampled_from(["a", "b", ""]), st.integers(0, 9)), min_size=4))
def test_a_made_split_holds_every_labelled_example_once_in_whole_groups(rows):
    labels, groups = map(np.array, zip(*rows, strict=True))
    labelled = np.flatnonzero(labels != "")
    assume(len(set(labels[labelled])) > 1 and len(set(groups[labelled])) > 1)
    dataset = for_evaluation(load((np.arange(len(rows)), labels, groups)), np.random.default_rng(0))
    assert len(dataset.train) > 0 < len(dataset.test)
    assert sorted([*dataset.train, *dataset.test]) == labelled.tolist()
    assert not set(groups[dataset.train]) & set(groups[dataset.test])


def test_a_fifth_is_held_out_by_seed():
    dataset = load((np.arange(100), np.arange(100) % 2))
    first, again, other = (for_evaluation(dataset, np.random.default_rng(n)) for n in (1, 1, 2))
    assert len(first.test) == 20
    assert first.test.tolist() == again.test.tolist() != other.test.tolist()
    assert (np.diff(first.train) > 0).all()


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (([9, 8], [0, None], [7, 7]), "1 example.* no label"),
        (([9], [0], [1]), "1 group.* in both train and test"),
        (([9, 2], [0, 1], [7, 7]), "1 of the 2 test inputs also occur"),
    ],
)
def test_a_given_split_is_examined(rng, test, message):
    with pytest.warns(LindleyWarning, match=message):
        for_evaluation(load(([1, 2], [0, 1], [1, 2]), test=test), rng)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([1, 2], "no labelled training examples"),
        (([1, 2], ["a", "a"]), "at least two classes"),
        (([1, 2], [0, 1], [5, 5]), "form one group"),
        ({"x_train": [1, 2], "y_train": [0, 1], "x_test": [3]}, "test split of data has no labels"),
    ],
)
def test_data_that_cannot_be_evaluated_are_explained(rng, source, message):
    with pytest.raises(InputError, match=message):
        for_evaluation(load(source), rng)
