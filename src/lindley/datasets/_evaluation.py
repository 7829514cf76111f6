"""Labelled training and test examples, and what a reader should know about the two."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import ImageFiles, Numbers, Sentences, Table, Texts
from lindley.datasets._dataset import Dataset
from lindley.datasets._treebank import sentence_of

_TEST_SHARE = 0.2
_NAMES_LISTED = 10


def for_evaluation(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """`dataset` with only labelled examples in `train` and `test`.

    Where it has no test split, about a fifth of the examples become one, in whole groups.
    """
    train, test = (
        part[dataset.labels[part] != UNLABELLED] for part in (dataset.train, dataset.test)
    )
    _check_labels(dataset, train, test)
    if blank := len(dataset.train) + len(dataset.test) - len(train) - len(test):
        notify(f"{blank:,} example(s) of {dataset.name} have no label, and are left out.")
    if not len(test):
        train, test = _hold_out(dataset, train, rng)
    dataset = replace(dataset, train=train, test=test)
    _notice_unseen_labels(dataset)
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
            "classes to tell apart."
        )


def _hold_out(dataset: Dataset, examples: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    groups = examples if dataset.groups is None else dataset.groups[examples]
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError(
            f"The labelled examples of {dataset.name} form one group, so no test split can be "
            "made. Give test data with --test."
        )
    order = rng.permutation(len(sizes))
    misses = np.abs(sizes[order].cumsum()[:-1] - _TEST_SHARE * len(examples))
    is_test = np.isin(group_of, order[: misses.argmin() + 1])
    return examples[~is_test], examples[is_test]


def _notice_unseen_labels(dataset: Dataset) -> None:
    unseen = np.setdiff1d(dataset.labels[dataset.test], dataset.labels[dataset.train])
    if len(unseen):
        names = ", ".join(repr(dataset.classes[label]) for label in unseen[:_NAMES_LISTED])
        notify(
            f"{len(unseen)} label(s) occur only in the test split ({names}). They are in the label "
            "set at every size, so their loss is finite."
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
    match dataset.items:
        case Sentences(sentences):
            return [sentences[each] for each in np.unique(sentence_of(dataset.items, rows))]
        case Texts() | ImageFiles() | Numbers() | Table():
            return [*dataset.items.row_keys(rows)]
