"""What each reader returns, and how that becomes a `Dataset`."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import ImageFiles, Items, Numbers, Sentences, Texts
from lindley.core.limits import MAX_CLASSES, MAX_RARE_CLASSES, require_memory
from lindley.datasets._dataset import Dataset
from lindley.datasets._schema import Schema
from lindley.datasets.tables._cells import as_text, columns_named, folded

_MANY_CLASSES = 50
_BYTES_JOINED_IN_MEMORY = 1 << 28


class Split(IntEnum):
    """What an example is for. `DEV` examples are neither trained nor tested on."""

    TRAIN = 0
    DEV = 1
    TEST = 2


SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), Split.TRAIN),
    **dict.fromkeys(("dev", "val", "valid", "validation"), Split.DEV),
    **dict.fromkeys(("test", "testing"), Split.TEST),
}


@dataclass(frozen=True, eq=False)
class Rows:
    """A `Dataset` whose labels and groups are still as the source wrote them.

    Without `item_rows`, each item is an example.
    """

    name: str
    task: str
    items: Items
    splits: Ints
    labels: pl.Series | None = None
    groups: pl.Series | None = None
    ids: pl.Series | None = None
    item_rows: Ints | None = None
    schema: Schema | None = None
    written: pl.DataFrame | None = None


def assemble(rows: Rows) -> Dataset:
    """Number the labels and the groups. Labels that only dev examples have count as none."""
    n = len(rows.splits)
    if not n or not (rows.splits == Split.TRAIN).any():
        raise InputError(f"{rows.name} has no {'training ' if n else ''}rows to learn from.")
    written = _blank(n) if rows.labels is None else _label_text(rows.labels)
    classes = _label_set(written.filter(rows.splits != Split.DEV).drop_nulls(), rows)
    positions = written.cast(pl.Enum(classes), strict=False).to_physical().cast(pl.Int64)
    return Dataset(
        name=rows.name,
        task=rows.task,
        items=rows.items,
        item_rows=np.arange(n)[:, None] if rows.item_rows is None else rows.item_rows,
        labels=positions.fill_null(UNLABELLED).to_numpy(),
        classes=classes,
        groups=None if rows.groups is None else _group_numbers(rows.groups),
        ids=None if rows.ids is None else tuple(as_text(rows.ids).fill_null("")),
        train=np.flatnonzero(rows.splits == Split.TRAIN),
        test=np.flatnonzero(rows.splits == Split.TEST),
        schema=rows.schema or Schema.of(rows.items, rows.task),
        written=rows.written,
    )


def _label_text(labels: pl.Series) -> pl.Series:
    """Labels as text. pandas saves whole numbers as `1.0` wherever one is blank: that is `1`."""
    text = as_text(labels, warn=True).str.normalize("NFC")  # macOS decomposes accents in names
    if text.str.contains(r"^-?\d+([.,]0)?$").all():
        return text.str.replace(r"[.,]0$", "")
    return text


def join(first: Rows, second: Rows, splits: Ints) -> Rows:
    """Two sources of one kind, one after the other, with a new split for each example."""

    def joined(field: str) -> pl.Series | None:
        parts = [(getattr(rows, field), len(rows.splits)) for rows in (first, second)]
        if all(part is None for part, _ in parts):
            return None
        return pl.concat(_blank(n) if part is None else as_text(part) for part, n in parts)

    items = _join_items(first.items, second.items, f"{first.name} and its test data")
    labels, groups, ids = map(joined, ("labels", "groups", "ids"))
    written = None
    if first.written is not None and second.written is not None:
        parts = (pl.DataFrame(map(as_text, each)) for each in (first.written, second.written))
        written = pl.concat(parts, how="diagonal")[:, : first.written.width]
    return replace(
        first, items=items, splits=splits, labels=labels, groups=groups, ids=ids, written=written
    )


def _blank(n: int) -> pl.Series:
    return pl.Series(dtype=pl.String).extend_constant(None, n)


def _label_set(labels: pl.Series, rows: Rows) -> tuple[str, ...]:
    distinct = labels.unique()
    found = f"{rows.task!r} has {len(distinct):,} different labels in {len(labels):,} rows"
    are_rare = 2 * len(distinct) > len(labels)
    if len(distinct) > (MAX_RARE_CLASSES if are_rare else MAX_CLASSES):
        raise InputError(
            f"{found}. The limit is {MAX_CLASSES:,}, or {MAX_RARE_CLASSES:,} with fewer than two "
            "rows for each. Labels are classes, not ids, texts or measurements: choose others "
            "with --label, or put them into bins."
        )
    if are_rare and len(distinct) > _MANY_CLASSES:
        notify(f"{found}. Each is taken for a class, even if it is an id or a measurement.")
    distinct = distinct.sort()
    if not (numbers := distinct.cast(pl.Float64, strict=False)).has_nulls():
        distinct = distinct.gather(np.argsort(numbers.to_numpy(), kind="stable"))
    if not isinstance(rows.items, Sentences):  # tag sets do tell `n` from `N`
        _notice_similar(distinct.to_list())
    return tuple(distinct)


def _notice_similar(classes: list[str]) -> None:
    spellings = defaultdict(list)
    for name in classes:
        spellings[folded(name).rstrip(".") or name].append(repr(name))
    if similar := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        notify(
            f"These labels differ only in case or spaces, or a full stop, and count as different "
            f"classes: {'; '.join(similar[:5])}. If they are the same, spell them alike."
        )


def _group_numbers(groups: pl.Series) -> Ints:
    """Groups numbered in order of appearance. A row with a blank is a group of its own."""
    table = as_text(groups).to_frame("group").with_row_index("row")
    first = pl.when(pl.col("group").is_null()).then("row").otherwise(pl.min("row").over("group"))
    return table.select(first.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()


def _join_items(first: Items, second: Items, both: str) -> Items:
    match first, second:
        case Texts(), Texts():
            return Texts(first.texts + second.texts)
        case ImageFiles(), ImageFiles():
            return ImageFiles(first.paths + second.paths)
        case Numbers(), Numbers():
            values = _in_column_order(second, first.columns, both)
            if values.shape[1:] != first.values.shape[1:]:
                raise InputError(
                    f"The rows of {both} have the shapes {first.values.shape[1:]} and "
                    f"{values.shape[1:]}; they need the same."
                )
            return Numbers(_concatenate(first.values, values), first.columns)
    kinds = " and ".join(type(items).__name__ for items in (first, second))
    raise InputError(f"{both} hold different things ({kinds}); give both in the same form.")


def _in_column_order(numbers: Numbers, columns: tuple[str, ...] | None, both: str) -> NDArray[Any]:
    if columns is None or numbers.columns is None or columns == numbers.columns:
        return numbers.values
    found = {name: columns_named(name, numbers.columns) for name in columns}
    taken = [names[0] for names in found.values() if names]
    odd = [name for name in columns if not found[name]]
    if odd := odd + [name for name in numbers.columns if name not in taken]:
        raise InputError(
            f"Only one of {both} has the column {odd[0]!r}. Add it, or leave it out with --ignore."
        )
    return numbers.values[:, [numbers.columns.index(name) for name in taken]]


def _concatenate(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """One array of both, which lies on disk if a large one did."""
    is_mapped = isinstance(first, np.memmap) or isinstance(second, np.memmap)
    if not is_mapped or first.nbytes + second.nbytes <= _BYTES_JOINED_IN_MEMORY:
        require_memory(
            first.nbytes + second.nbytes,
            "Joining the training and test inputs",
            "Give them as an uncompressed .npz, which stays on disk.",
        )
        return np.concatenate([first, second])
    dtype, shape = np.result_type(first, second), (len(first) + len(second), *first.shape[1:])
    with tempfile.TemporaryFile() as file:
        joined = np.memmap(file, dtype, "w+", shape=shape)
    return np.concatenate([first, second], out=joined)
