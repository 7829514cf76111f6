"""Labelled training and test examples, and what a reader should know about the two."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import chdtrc

from lindley.core.arrays import Ints
from lindley.core.copies import with_copies_grouped
from lindley.core.entropy import entropy
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import Sentences
from lindley.core.label_types import CLASSES, TAGS, type_of
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.sketches import sketches
from lindley.core.units import Unit, per_nat
from lindley.datasets._dataset import Dataset, examples_of, label_set, labels_of
from lindley.datasets._hold_out import held_out
from lindley.datasets._treebank import sentence_of
from lindley.datasets.tables._cells import listed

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
    if unseen := _only_in(dataset, test, train):
        notify(
            f"{len(unseen)} label(s) occur only in the test split ({listed(unseen)}). They are in "
            "the label set at every size, so their loss is finite."
        )
    if _has_label_shift(dataset):
        _notice_label_shift(dataset)
    _notice_overlap(dataset)
    return dataset


def describe_data(dataset: Dataset, unit: Unit) -> dict[str, Any]:
    """What a saved run says of its data, which has a test split."""
    groups, test = dataset.groups, dataset.test
    group_name = "sentences" if isinstance(dataset.items, Sentences) else "groups"
    entropy = type_of(dataset).entropy(labels_of(dataset, test))
    majority = {"majority_accuracy": float(np.bincount(dataset.labels[test]).max() / len(test))}
    return {
        "name": dataset.name,
        "task": dataset.task,
        "label_type": dataset.label_type,
        "classes": list(label_set(dataset)),
        "n_train": len(dataset.train),
        "n_test": len(test),
        "n_test_groups": len(test if groups is None else np.unique(groups[test])),
        "group_name": "examples" if groups is None else group_name,
        "label_entropy": entropy and per_nat(unit) * entropy,
        **(majority if type_of(dataset) is CLASSES else {}),
        "label_shift": _has_label_shift(dataset),
        "digest": dataset.digest,
    }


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
            "different ones to tell apart."
        )


def _with_copies_grouped(dataset: Dataset, examples: Ints) -> Dataset:
    """`dataset` with near copies in one group. A word that recurs in sentences is no copy."""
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
    is_test = held_out(_strata(dataset, examples), groups, rng)
    train, test = examples[~is_test], examples[is_test]
    if untested := _only_in(dataset, train, test):
        notify(
            f"{len(untested):,} label(s) occur too rarely to be held out as well "
            f"({listed(untested)}), so the results say nothing about them."
        )
    return train, test


def _strata(dataset: Dataset, examples: Ints) -> Ints:
    """Each example's class, its rarest tag, or its tenth of the training data's numbers."""
    if type_of(dataset) is TAGS:
        tags = labels_of(dataset, examples)
        by_rarity = tags[:, tags.sum(axis=0).argsort(kind="stable")]
        return np.asarray(np.c_[by_rarity, np.ones(len(tags), bool)].argmax(axis=1))
    if not type_of(dataset).is_ordered:
        return dataset.labels[examples]
    training = dataset.labels[dataset.train]  # They are in the order of their values.
    edges = np.quantile(training[training != UNLABELLED], np.arange(1, _BINS) / _BINS)
    return np.searchsorted(edges, dataset.labels[examples])


def _counts(dataset: Dataset, examples: Ints) -> Ints:
    """How many of the examples have each class or tag, or lie in each bin of numbers."""
    if type_of(dataset) is TAGS:
        return np.asarray(labels_of(dataset, examples).sum(axis=0))
    return np.bincount(_strata(dataset, examples), minlength=len(label_set(dataset)) or _BINS)


def _only_in(dataset: Dataset, examples: Ints, others: Ints) -> list[str]:
    """The classes or tags that some of `examples` have, and none of the `others`."""
    is_own = (_counts(dataset, examples) > 0) & (_counts(dataset, others) == 0)
    return list(compress(label_set(dataset), is_own))


def _has_label_shift(dataset: Dataset) -> bool:
    """Whether the labels' frequencies differ between train and test, much and beyond chance."""
    splits = dataset.train, dataset.test
    # `[variable, split, value]`: a class is one variable, and each tag is one with two values.
    counts = np.stack([_counts(dataset, each) for each in splits])[None]
    if type_of(dataset) is TAGS:
        counts = np.c_[counts.T, np.array([[len(each)] for each in splits]) - counts.T]
    tested = counts[:, 1] / len(dataset.test)
    test_entropy = float(entropy(tested.ravel()))
    baseline = np.stack([log_dirichlet_predictive(each) for each in counts[:, 0]])
    if -(tested * baseline).sum() - test_entropy <= _MATERIAL_SHIFT * test_entropy:
        return False
    expected = counts.sum(axis=2, keepdims=True) * counts.sum(axis=1, keepdims=True)
    expected = expected / sum(map(len, splits))
    pearson = (np.square(counts - expected)[expected > 0] / expected[expected > 0]).sum()
    n_free = counts.any(axis=1).sum() - len(counts)
    return bool(chdtrc(max(n_free, 1), pearson) < _SHIFT_P_VALUE)


def _notice_label_shift(dataset: Dataset) -> None:
    splits = dataset.train, dataset.test
    if (numbers := dataset.numbers) is None:
        train, test = (_counts(dataset, each) / len(each) for each in splits)
        label = (test - train if (test > train).any() else train - test).argmax()
        sign = (
            f"{label_set(dataset)[label]!r} is {train[label]:.1%} of the training data and "
            f"{test[label]:.1%} of the test data"
        )
    else:
        own, other = ("{:g} to {:g}".format(*np.quantile(numbers[s], [0.25, 0.75])) for s in splits)
        sign = f"the middle half is {own} in training, and {other} in the test"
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
