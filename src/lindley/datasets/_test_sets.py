"""Training data with one or several named test sets."""

import os
from collections import Counter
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


class Origin(NamedTuple):
    """What a source is called.

    Attributes:
        name: For titles and tables.
        place: What tells it from namesakes in other runs: `folder/name`, or a name that the user
            gave. None for unnamed data in memory.
    """

    name: str
    place: str | None = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Labelled examples, ready to be learnt from and scored.

    Attributes:
        dataset: Its `test` holds the test sets, one after the other.
        origin: That of the training data.
        test_sets: Each one's stretch of `dataset.test`.
        holds_out: Whether one of them, which goes by `origin`, was held out of the data.
    """

    dataset: Dataset
    origin: Origin
    test_sets: Mapping[Origin, slice]
    holds_out: bool


def load_evaluation(
    data: Source, options: DataOptions, rng: np.random.Generator, load: Callable[..., Dataset]
) -> Evaluation:
    """`data` with its test sets: `options["test"]` may be a list, or a mapping from names.

    Among several, `data` itself stands for its own test split, or else for a held-out fifth.
    `load` reads data with at most one.
    """
    tests = _named(options.get("test"))
    own = next((origin for origin, each in tests.items() if _is_same(each, data)), None)
    if len(tests) > 1:
        return _with_several(data, tests, own, options, rng)
    test = next(iter(tests.values()), None)
    dataset = for_evaluation(load(data, **{**options, "test": test}), rng)
    origin = _origin(data, dataset.name)
    test_sets = {next(iter(tests), origin): slice(0, len(dataset.test))}
    return Evaluation(dataset, origin, test_sets, holds_out=not tests)


def _with_several(
    data: Source,
    tests: Mapping[Origin, Source],
    own: Origin | None,
    options: DataOptions,
    rng: np.random.Generator,
) -> Evaluation:
    others = [origin for origin in tests if origin != own]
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
        own or _origin(data, dataset.name),
        {each: slice(*stretch) for each, stretch in zip(tests, pairwise(ends), strict=True)},
        holds_out=own is not None,
    )


def sources_of(test: Source) -> list[Source]:
    """The sources that the option `test` gives."""
    return list(_named(test).values())


def _named(test: Source) -> dict[Origin, Source]:
    if test is None or (isinstance(test, list) and not test):
        return {}
    if not are_several(test) and not _are_paths(test):
        return {_origin(test, "test"): test}
    if isinstance(test, Mapping):
        return {Origin(str(name), str(name)): source for name, source in test.items()}
    distinct = [
        each for at, each in enumerate(test) if not any(_is_same(each, e) for e in test[:at])
    ]
    origins = [_origin(each, f"test {at}") for at, each in enumerate(distinct, start=1)]
    names, places = Counter(each.name for each in origins), Counter(each.place for each in origins)
    for at, (origin, source) in enumerate(zip(origins, distinct, strict=True)):
        if origin.place and names[origin.name] > 1:
            name = origin.place if places[origin.place] == 1 else os.fspath(source)
            origins[at] = Origin(name, name)
    return dict(zip(origins, distinct, strict=True))


def _are_paths(test: Source) -> bool:
    """Texts alone have no labels to test on, so these are names of files, even missing ones."""
    return isinstance(test, list | tuple) and all(_is_path(each) for each in test)


def _is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def _origin(source: Source, otherwise: str) -> Origin:
    if not _is_path(source):
        return Origin(otherwise)
    name, path = locate(source)
    return Origin(name, f"{Path(path).resolve().parent.name}/{name}")


def _is_same(first: Source, second: Source) -> bool:
    if _is_path(first) and _is_path(second):
        return locate(first)[1].samefile(locate(second)[1])
    return first is second
