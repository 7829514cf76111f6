"""A run with several label columns or test sets, as parts that have one of each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from lindley.core.digests import digest
from lindley.store._run import PARTS, Run

_KEYS = ("task", "test")
_DESCRIPTIONS = ("settings", "data", "provenance")


def join_parts(parts: Sequence[Run]) -> Run:
    """One run, whose tables and summary say the `task` and the `test` of each row.

    What the parts' descriptions share stands in its usual place, and the rest under `data.parts`.
    The arrays of the first part end in `_0`, and so on.
    """
    first, *others = parts
    if not others:
        return first
    shared = {kind: _shared([getattr(part, kind) for part in parts]) for kind in _DESCRIPTIONS}
    own = [
        {
            kind: {key: each for key, each in getattr(part, kind).items() if key not in common}
            for kind, common in shared.items()
        }
        for part in parts
    ]
    keys = [{key: part.data[key] for key in _KEYS} for part in parts]

    def table(name: str) -> pl.DataFrame:
        marked = (
            part.tables[name].with_columns(**{key: pl.lit(each) for key, each in mark.items()})
            for part, mark in zip(parts, keys, strict=True)
        )
        return pl.concat(marked, how="diagonal_relaxed")

    return Run(
        first.command,
        shared["settings"],
        shared["data"] | {"digest": digest(own, first.data["digest"]), PARTS: own},
        shared["provenance"],
        {
            name: [
                mark | row for p, mark in zip(parts, keys, strict=True) for row in p.summary[name]
            ]
            for name in first.summary
        },
        first.warnings,
        {name: table(name) for name in first.tables},
        {f"{name}_{at}": each for at, p in enumerate(parts) for name, each in p.arrays.items()},
    )


def parts_of(run: Run) -> list[Run]:
    """What `join_parts` joined, as far as a report needs it. The first part has the warnings."""
    parts = []
    for at, own in enumerate(run.data.get(PARTS, ())):
        described: dict[str, Any] = {
            kind: {**getattr(run, kind), **own[kind]} for kind in _DESCRIPTIONS
        }
        del described["data"][PARTS]
        mark, suffix = {key: described["data"][key] for key in _KEYS}, f"_{at}"
        parts.append(
            replace(
                run,
                **described,
                warnings=[] if at else run.warnings,
                tables={name: table.filter(**mark) for name, table in run.tables.items()},
                arrays={
                    name.removesuffix(suffix): each
                    for name, each in run.arrays.items()
                    if name.endswith(suffix)
                },
            )
        )
    return parts or [run]


def _shared(mappings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    first, *others = mappings
    return {
        key: value
        for key, value in first.items()
        if all(key in other and other[key] == value for other in others)
    }
