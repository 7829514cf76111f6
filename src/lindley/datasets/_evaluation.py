"""Labelled training and test examples, and what a reader should know about the two."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from lindley.core.arrays import Ints
from lindley.core.copies import with_copies_grouped
from lindley.core.entropy import entropy
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import Sentences
from lindley.core.label_types import type_of
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.sketches import sketches
from lindley.datasets._dataset import Dataset, examples_of, label_set
from lindley.datasets._hold_out import held_out
from lindley.datasets._treebank import sentence_of

_NAMES_LISTED = 10
_BINS = 10
_MANY_COPIES = 0.1
# A shift matters once it costs the baseline this share of the test labels' entropy.
_MATERIAL_SHIFT = 0.1
_SHIFT_P_VALUE = 0.001


def for_evaluation(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """`dataset` with only labelled examples in `train` and `test`.

    Where it has no test split, about a fifth of each class becomes one, in whole groups. Near
    copies then count as a group.
    """
    train, test = (
        part[dataset.labels[part] != UNLABELLED] for part in (dataset.train, dataset.test)
    )
    _check_labels(dataset, train, test)
    if blank := len(dataset.train) + len(dataset.test) - len(train) - len(test):
        notify(f"{blank:,} example(s) of {dataset.name} have no label, and are left out.")
    if not len(test):
        dataset = _with_copies_grouped(dataset, train)
        train, test = _hold_out(dataset, train, rng)
    dataset = replace(dataset, train=train, test=test)
    if label_set(dataset):
        _notice_unseen_labels(dataset)
    _notice_label_shift(dataset)
    _notice_overlap(dataset)
    return dataset


def _check_labels(dataset: Dataset, train: Ints, test: Ints) -> None:
    if not len(train):
        remedy = (
            "Choose another --task."
            if isinstance(dataset.items, Sentences)
            else "Labels are a table's column (see --label), an array y, or the folders of images."
        )
        raise InputError(f"{dataset.name} has no labelled training examples. {remedy}")
    if len(dataset.test) and not len(test):
        raise InputError(
            f"The test split of {dataset.name} has no labels. Label it, or leave it out so that "
            "one is made from the training data."
        )
    if len(dataset.classes) < 2:
        raise InputError(
            f"Every label of {dataset.name} is {dataset.classes[0]!r}; there must be at least two "
            f"{type_of(dataset).plural} to tell apart."
        )


def _with_copies_grouped(dataset: Dataset, examples: Ints) -> Dataset:
    """A word that recurs is no copy, so the sentences of words stay their only groups."""
    if isinstance(dataset.items, Sentences):
        return dataset
    inputs = sketches(dataset.items, dataset.item_rows[examples, 0])
    given = examples_of(dataset, examples, inputs)
    if (grouped := with_copies_grouped(given, inputs, examples[:0])) is given:
        return dataset
    if (n_copies := given.blocks.max() - grouped.blocks.max()) > _MANY_COPIES * len(examples):
        notify(
            f"{n_copies:,} of the {len(examples):,} labelled rows are copies or near copies of "
            "others. Each is held out together with its copies."
        )
    groups = len(dataset) + np.arange(len(dataset))
    groups[examples] = grouped.blocks
    return replace(dataset, groups=groups)


def _hold_out(dataset: Dataset, examples: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    groups = examples if dataset.groups is None else dataset.groups[examples]
    if np.ptp(groups) == 0:
        raise InputError(
            f"The labelled examples of {dataset.name} form one group, so no test split can be "
            "made. Give test data with --test."
        )
    labels = _strata(dataset, examples)
    is_test = held_out(labels, groups, rng)
    if label_set(dataset) and len(untested := np.setdiff1d(labels, labels[is_test])):
        notify(
            f"{len(untested):,} label(s) occur too rarely to be held out as well "
            f"({_names(dataset, untested)}), so the results say nothing about them."
        )
    return examples[~is_test], examples[is_test]


def _strata(dataset: Dataset, examples: Ints) -> Ints:
    """Each example's label or, if labels have an order, its tenth of the training labels."""
    if not type_of(dataset).is_ordered:
        return dataset.labels[examples]
    training = dataset.labels[dataset.train]  # They are in the order of their values.
    edges = np.quantile(training[training != UNLABELLED], np.arange(1, _BINS) / _BINS)
    return np.searchsorted(edges, dataset.labels[examples])


def _names(dataset: Dataset, labels: Ints) -> str:
    return ", ".join(repr(dataset.classes[label]) for label in labels[:_NAMES_LISTED])


def _notice_unseen_labels(dataset: Dataset) -> None:
    unseen = np.setdiff1d(dataset.labels[dataset.test], dataset.labels[dataset.train])
    if len(unseen):
        notify(
            f"{len(unseen)} label(s) occur only in the test split ({_names(dataset, unseen)}). "
            "They are in the label set at every size, so their loss is finite."
        )


def has_label_shift(dataset: Dataset) -> bool:
    """Whether the labels' frequencies differ between train and test, much and beyond chance."""
    counts = _label_counts(dataset)
    tested = counts[1] / counts[1].sum()
    test_entropy = float(entropy(tested))
    excess = -tested @ log_dirichlet_predictive(counts[0]) - test_entropy
    if excess <= _MATERIAL_SHIFT * test_entropy:
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    occurs = counts.any(axis=0)
    pearson = (np.square(counts - expected)[:, occurs] / expected[:, occurs]).sum()
    return bool(chdtrc(max(occurs.sum() - 1, 1), pearson) < _SHIFT_P_VALUE)


def _label_counts(dataset: Dataset) -> Ints:
    """`[split, label]`, for train and test; numbers are counted in bins."""
    n_strata = _BINS if type_of(dataset).is_ordered else len(dataset.classes)
    splits = (_strata(dataset, each) for each in (dataset.train, dataset.test))
    return np.stack([np.bincount(each, minlength=n_strata) for each in splits])


def _notice_label_shift(dataset: Dataset) -> None:
    if not has_label_shift(dataset):
        return
    if (numbers := dataset.numbers) is None:
        counts = _label_counts(dataset)
        train, test = counts / counts.sum(axis=1, keepdims=True)
        label = (test - train).argmax()
        sign = (
            f"{dataset.classes[label]!r} is {train[label]:.1%} of the training data and "
            f"{test[label]:.1%} of the test data"
        )
    else:
        own, other = (
            np.quantile(numbers[each], [0.25, 0.75]) for each in (dataset.train, dataset.test)
        )
        sign = "the middle half is {:g} to {:g} in training, and {:g} to {:g} in the test".format(
            *own, *other
        )
    notify(
        f"The labels’ frequencies differ between the splits: {sign}. Guessing from the training "
        "frequencies then does badly, so Bayesian MI can count bits that do not come from "
        "the inputs."
    )


def _notice_overlap(dataset: Dataset) -> None:
    if dataset.groups is not None:
        shared = np.intersect1d(dataset.groups[dataset.train], dataset.groups[dataset.test])
        if len(shared):
            notify(
                f"{len(shared):,} group(s) lie in both train and test, which flatters the results."
            )
    seen, tested = set(_contents(dataset, dataset.train)), _contents(dataset, dataset.test)
    if repeated := sum(content in seen for content in tested):
        kind = "sentences" if isinstance(dataset.items, Sentences) else "inputs"
        notify(
            f"{repeated:,} of the {len(tested):,} test {kind} also occur in the training data. "
            "If they are copies, they flatter the results."
        )


def _contents(dataset: Dataset, examples: Ints) -> list[Hashable]:
    """A value for each example, or each sentence, that is equal for equal ones."""
    rows = dataset.item_rows[examples, 0]
    if isinstance(items := dataset.items, Sentences):
        return [items.sentences[each] for each in np.unique(sentence_of(items, rows))]
    return [*items.row_keys(rows)]
