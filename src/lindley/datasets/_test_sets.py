"""Training data with one or several named test sets."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lindley.core.errors import InputError, collect_notices, muted_notices, notify
from lindley.core.examples import UNLABELLED
from lindley.datasets._dataset import Dataset
from lindley.datasets._evaluation import for_evaluation
from lindley.datasets._load import Source, are_several, load_with_tests, locate
from lindley.datasets._options import DataOptions


class SetName(NamedTuple):
    """What a source is called.

    Attributes:
        name: For titles and tables.
        source: What tells it from namesakes in other runs: `folder/name`, or a name that the user
            gave. None for unnamed data in memory.
    """

    name: str
    source: str | None = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Labelled examples, ready to be learnt from and scored.

    Attributes:
        dataset: Its `test` holds the test sets, one after the other.
        trained_on: The name of the training data.
        test_sets: Each one's stretch of `dataset.test`.
        holds_out: Whether one of them, which goes by that name, was held out of the data.
    """

    dataset: Dataset
    trained_on: SetName
    test_sets: Mapping[SetName, slice]
    holds_out: bool


def load_evaluation(
    data: Source, options: DataOptions, rng: np.random.Generator, load: Callable[..., Dataset]
) -> Evaluation:
    """`data` with its test sets: `options["test"]` may be a list, or a mapping from names.

    Among several, `data` itself stands for its own test split, or else for a held-out fifth.
    `load` reads data with at most one.
    """
    tests = _named(options.get("test"))
    own = next((name for name, each in tests.items() if _is_same(each, data)), None)
    if len(tests) > 1:
        return _with_several(data, tests, own, options, rng)
    test = next(iter(tests.values()), None)
    dataset = for_evaluation(load(data, **{**options, "test": test}), rng)
    if own is not None and len(dataset.test) == len(dataset.train):  # It has no split of its own.
        notify(
            "The only test set is the training data themselves. To test on held-out rows, leave "
            "--test out, or add another --test."
        )
    name = _name_of(data, dataset.name)
    test_sets = {next(iter(tests), name): slice(0, len(dataset.test))}
    return Evaluation(dataset, name, test_sets, holds_out=not tests)


def _with_several(
    data: Source,
    tests: Mapping[SetName, Source],
    own: SetName | None,
    options: DataOptions,
    rng: np.random.Generator,
) -> Evaluation:
    others = [name for name in tests if name != own]
    dataset, (own_split, *added) = load_with_tests(
        data, [tests[each] for each in others], options, keep_own=own is not None
    )
    rows = dict(zip(others, added, strict=True))
    if own is not None:
        dataset = for_evaluation(replace(dataset, name=own.name, test=own_split), rng)
        rows[own] = dataset.test
    for other in others:
        if (dataset.labels[rows[other]] == UNLABELLED).all():
            raise InputError(f"The test set {other.name} has no labels. Label it, or leave it out.")
        with muted_notices(), collect_notices() as notices:
            checked = for_evaluation(replace(dataset, test=rows[other]), rng)
        for notice in notices:
            notify(f"With the test set {other.name}: {notice}")
        dataset, rows[other] = checked, checked.test
    ends = accumulate((len(rows[each]) for each in tests), initial=0)
    return Evaluation(
        replace(dataset, test=np.concatenate([rows[each] for each in tests])),
        own or _name_of(data, dataset.name),
        {each: slice(*stretch) for each, stretch in zip(tests, pairwise(ends), strict=True)},
        holds_out=own is not None,
    )


def sources_of(test: Source) -> list[Source]:
    """The sources that the option `test` gives."""
    return list(_named(test).values())


def _named(test: Source) -> dict[SetName, Source]:
    if test is None or (isinstance(test, list) and not test):
        return {}
    # Texts alone have no labels to test on, so they are names of files, even missing ones.
    if not are_several(test) and not (isinstance(test, list | tuple) and all(map(_is_path, test))):
        return {_name_of(test, "test"): test}
    if isinstance(test, Mapping):
        return {SetName(str(name), str(name)): source for name, source in test.items()}
    sources = [e for at, e in enumerate(test) if not any(_is_same(e, other) for other in test[:at])]
    names = [_name_of(each, f"test {at}") for at, each in enumerate(sources, start=1)]
    named = {}
    for name, source in zip(names, sources, strict=True):
        # Files of one name are told apart by their folders, or failing that by their whole paths.
        if name.source and sum(each.name == name.name for each in names) > 1:
            longer = name.source if names.count(name) == 1 else os.fspath(source)
            named[SetName(longer, longer)] = source
        else:
            named[name] = source
    return named


def _is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def _name_of(source: Source, otherwise: str) -> SetName:
    if not _is_path(source):
        return SetName(otherwise)
    name, path = locate(source)
    return SetName(name, f"{Path(path).resolve().parent.name}/{name}")


def _is_same(first: Source, second: Source) -> bool:
    if _is_path(first) and _is_path(second):
        return locate(first)[1].samefile(locate(second)[1])
    return first is second
