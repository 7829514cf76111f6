"""From the options `prior`, `names` and `classes` to `Priors`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from lindley.agents import GP, Linear
from lindley.core.errors import InputError, muted_notices, notify
from lindley.core.label_types import type_of
from lindley.core.protocols import Agent
from lindley.datasets import (
    DataOptions,
    Dataset,
    Source,
    folded,
    ignoring,
    is_table,
    label_set,
    listed,
    read_table,
)
from lindley.labelling._catalogue import Catalogue
from lindley.labelling._classes import Classes, ClassNames, described_classes
from lindley.labelling._gathering import label_sources, require_names
from lindley.labelling._labels import Labels
from lindley.labelling._lines import read_lines
from lindley.labelling._matching import Matcher
from lindley.representations import Guesses, GuessSource, Priors

PriorSpecs: TypeAlias = Any
"""`COLUMN[,CONFIDENCE]`, or a file or data frame of predictions; or a list of those."""

# Until there are so many labels for each of a prior's answers, the labels may lack some classes.
_LABELS_FOR_AN_ANSWER = 5


def setting_aside(prior: PriorSpecs, data: Source, options: DataOptions) -> DataOptions:
    """`options`, by which the priors' columns are neither features nor shown."""
    columns = [name for each in label_sources(prior) for name in _columns(each)]
    if columns and not is_table(data):
        raise InputError(
            f"--prior names the column {columns[0]!r}, but the data are no table. Give a file of "
            "predictions instead."
        )
    if folded(str(options.get("label"))) in map(folded, columns):
        raise InputError("The column of labels cannot be a prior too. Leave out one of the two.")
    return ignoring(options, columns)


def read_guesses(prior: PriorSpecs, dataset: Dataset) -> list[Guesses]:
    """Each prior's guesses, from a data set that was read with `setting_aside`."""
    found: dict[str, Guesses] = {}
    for number, source in enumerate(label_sources(prior), start=1):
        type_of(dataset).require_classes("--prior")
        name = Path(source).name if isinstance(source, str | os.PathLike) else f"table {number}"
        columns = _columns(source)
        guesses = (
            Guesses.in_data(dataset, columns) if columns else _from_table(source, name, dataset)
        )
        if guesses is None:
            raise InputError(f"{dataset.name} has no column {columns[0]!r} of single labels.")
        name = f"{guesses.name} ({number})" if guesses.name in found else guesses.name
        found[name] = replace(guesses, name=name)
    return list(found.values())


def with_classes_of(guesses: Sequence[Guesses], labels: Labels) -> Labels:
    """`labels`, which expect the priors' usual answers too, until they can show the classes."""
    known, answers = labels.dataset.classes, [name for g in guesses for name in g.usual_answers()]
    n_answers = len(set(map(folded, answers)))
    if labels.expected or len(labels.labelled) >= _LABELS_FOR_AN_ANSWER * n_answers:
        return labels
    if len(known) > 1 and set(map(folded, known)).isdisjoint(map(folded, answers)):
        return labels  # The prior has other classes altogether, which `priors_of` refuses.
    return labels.expecting(answers)


def priors_of(
    dataset: Dataset,
    guesses: Sequence[Guesses],
    descriptions: Mapping[str, str],
    agents: Sequence[Agent],
    *,
    names: bool,
) -> Priors:
    """The priors on the label set of `dataset`. An agent other than gp and linear gets no names."""
    classes, probabilities = label_set(dataset), {}
    for each in guesses:
        _require_suited(agents)
        with_guess = (found := each.probabilities(classes)).any(axis=1) if classes[1:] else False
        if not np.any(with_guess):
            raise InputError(
                f"The prior {each.name} has no guess among two or more known classes. Give the "
                "classes with --classes, in the spelling of its answers."
            )
        if n_without := np.sum(~found[dataset.train].any(axis=1)):
            notify(f"{n_without:,} training row(s) have no guess from {each.name}.")
        probabilities[GuessSource(each.name, each.columns, classes)] = found
    spelling = Classes(classes)
    described = {spelling.spelled(name): text for name, text in descriptions.items() if text}
    return Priors(names and _are_suited(agents), described, probabilities)


def priors_to_study(
    dataset: Dataset,
    prior: PriorSpecs,
    classes: ClassNames,
    agents: Sequence[Agent],
    *,
    names: bool,
) -> Priors:
    """Those that were asked for, on labelled data. Here `classes` only describes."""
    descriptions = described_classes(classes)
    if descriptions and not names:
        raise InputError("Here --classes only describes the classes for --names; add that flag.")
    if names:
        require_names(dataset, "--names")
        _require_suited(agents)
    if unknown := [
        each for each in descriptions if folded(each) not in map(folded, label_set(dataset))
    ]:
        notify(f"--classes describes {listed(unknown)}, which no row of {dataset.name} has.")
    return priors_of(dataset, read_guesses(prior, dataset), descriptions, agents, names=names)


def _are_suited(agents: Sequence[Agent]) -> bool:
    return all(isinstance(each, GP | Linear) for each in agents)


def _require_suited(agents: Sequence[Agent]) -> None:
    if not _are_suited(agents):
        raise InputError("A prior is weighed by left-out predictions, so it needs gp or linear.")


def _columns(source: Any) -> list[str]:
    """Those of the data that a prior names; none if it is a table of its own."""
    if isinstance(source, os.PathLike) or is_table(source):
        return []
    if not isinstance(source, str) or not source.strip(", "):
        raise InputError(
            "A prior is COLUMN, COLUMN,CONFIDENCE, or a file or data frame with the column "
            f"`predicted`; not {type(source).__name__} {str(source)[:40]!r}."
        )
    return [name.strip() for name in source.split(",")]


def _from_table(source: Any, name: str, dataset: Dataset) -> Guesses:
    """Its lines find their rows as lines of labels do. Without `row` or `id` they are in order."""
    table = read_table(source)
    guesses, n = Guesses.in_table(name, table), len(dataset)
    keys = [each for each in table.columns if folded(each) in ("row", "id", "digest", "text")]
    if {"row", "id"} & set(map(folded, keys)):
        rows = Catalogue.of(replace(dataset, train=np.arange(n)))
        with muted_notices():  # These lines have no labels, and need none.
            keyed = table[keys].with_columns(label=pl.lit(None, pl.String))
            lines = read_lines(keyed, name, dataset, rows.shown, {}, all_blanks=True)
        examples = Matcher(rows).find(lines, name)
    elif len(table) in (n, len(dataset.train)):
        examples = list(range(n) if len(table) == n else dataset.train.tolist())
    else:
        raise InputError(
            f"{name} has {len(table):,} rows, and {dataset.name} has {n:,}. Give one for each, in "
            "their order, or add a column `row` or `id`."
        )
    line_of = {example: line for line, example in enumerate(examples)}
    order = pl.Series([line_of.get(each) for each in range(n)], dtype=pl.Int64)
    return replace(guesses, cells=guesses.cells.select(pl.all().gather(order)))
