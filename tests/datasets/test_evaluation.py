import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lindley import InputError, LindleyWarning
from lindley.datasets import describe_data, for_evaluation, load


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
        (([1, 2], ["a", "a"]), "at least two"),
        (([1, 2], [0, 1], [5, 5]), "form one group"),
        ({"x_train": [1, 2], "y_train": [0, 1], "x_test": [3]}, "test split of data has no labels"),
    ],
)
def test_data_that_cannot_be_evaluated_are_explained(rng, source, message):
    with pytest.raises(InputError, match=message):
        for_evaluation(load(source), rng)


def split_counts(labels, groups=None, seed=0):
    inputs = np.arange(len(labels))
    source = (inputs, labels) if groups is None else (inputs, labels, groups)
    dataset = for_evaluation(load(source), np.random.default_rng(seed))
    return [
        np.bincount(dataset.labels[split], minlength=len(dataset.classes))
        for split in (dataset.train, dataset.test)
    ]


@given(st.lists(st.integers(2, 40), min_size=2, max_size=9), st.integers(0, 99))
def test_each_class_gives_a_fifth_and_stays_in_both_splits(counts, seed):
    train, test = split_counts(np.repeat(np.arange(len(counts)), counts), seed=seed)
    assert min(*train, *test) >= 1
    assert (np.abs(test - np.array(counts) / 5) < 1).all()


@pytest.mark.parametrize("n_rows", [2, 3, 7])
def test_equal_classes_stay_equal_so_doubting_the_frequencies_gains_nothing(n_rows):
    train, test = split_counts(np.repeat(np.arange(300), n_rows))
    assert (set(train), set(test)) == ({n_rows - 1}, {1})


@pytest.mark.parametrize("seed", range(5))
def test_a_class_in_two_of_many_groups_is_learnt_and_tested(seed):
    labels = np.arange(400) % 2
    labels[[3, 250]] = 2
    train, test = split_counts(labels, np.arange(400) // 4, seed)
    assert (train[2], test[2], test.sum()) == (1, 1, 80)


def test_a_class_of_one_example_stays_in_training_with_a_warning():
    with pytest.warns(LindleyWarning, match=r"too rarely to be held out as well \('2'\)"):
        train, _ = split_counts(np.r_[np.arange(50) % 2, 2])
    assert train[2] == 1


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
def test_labels_that_never_repeat_still_get_a_test_split():
    assert split_counts(np.arange(50))[1].sum() == 10


def test_a_shift_in_the_labels_is_told(rng):
    train = np.arange(200), np.arange(200) < 20
    test = 200 + np.arange(100), np.arange(100) < 90
    with pytest.warns(LindleyWarning, match=r"is 10.0% of the training data and 90.0% of the test"):
        dataset = for_evaluation(load(train, test=test), rng)
    assert describe_data(dataset, "bits")["label_shift"]


@pytest.mark.parametrize(("n_classes", "n_test"), [(2, 10), (10, 30), (100, 100), (3, 5000)])
def test_chance_is_not_called_a_shift(n_classes, n_test, rng):
    for _ in range(10):
        train, test = ((np.arange(n), rng.integers(n_classes, size=n)) for n in (500, n_test))
        assert not describe_data(load(train, test=test), "bits")["label_shift"]
