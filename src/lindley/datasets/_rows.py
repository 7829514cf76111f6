"""What each reader returns, and how that becomes a `Dataset`."""

import tempfile
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import Column, ImageFiles, Items, Numbers, Sentences, Table, Texts
from lindley.core.label_types import CLASSES, TAGS, type_of
from lindley.core.limits import require_memory
from lindley.datasets._dataset import Dataset
from lindley.datasets._label_types import typed
from lindley.datasets._labels import are_tags, check_labels, classes_of, label_text, tag_sets
from lindley.datasets._layout import Layout
from lindley.datasets._options import DataOptions
from lindley.datasets.tables._cells import as_text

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

    Without `item_rows`, each item is an example. In new rows, `shifts` says of each column that is
    mostly unlike the training data's how it differs. `tags` are those that the source declares,
    whether or not a row has them.
    """

    name: str
    task: str
    items: Items
    splits: Ints
    labels: pl.Series | None = None
    groups: pl.Series | None = None
    ids: pl.Series | None = None
    item_rows: Ints | None = None
    schema: Layout | None = None
    written: pl.DataFrame | None = None
    annotators: pl.Series | None = None
    shifts: tuple[str, ...] = ()
    ignored: pl.DataFrame | None = None
    tags: tuple[str, ...] = ()

    @property
    def read_as(self) -> Layout:
        """`schema`, or else what the items tell."""
        return self.schema or Layout.of(self.items, self.task)


def assemble(rows: Rows, options: DataOptions | None = None, *, is_new: bool = False) -> Dataset:
    """Number the labels and the groups. Labels that only dev examples have count as none.

    Nothing is learnt from new rows, so any splits and labels will do for them.
    """
    n = len(rows.splits)
    if not n or not (is_new or (rows.splits == Split.TRAIN).any()):
        raise InputError(f"{rows.name} has no {'training ' if n else ''}rows to learn from.")
    dataset = Dataset(
        name=rows.name,
        task=rows.task,
        items=rows.items,
        item_rows=np.arange(n)[:, None] if rows.item_rows is None else rows.item_rows,
        labels=np.full(n, UNLABELLED),
        classes=(),
        groups=None if rows.groups is None else _group_numbers(rows.groups),
        ids=None if rows.ids is None else tuple(as_text(rows.ids).fill_null("").to_list()),
        train=np.flatnonzero(rows.splits == Split.TRAIN),
        test=np.flatnonzero(rows.splits == Split.TEST),
        schema=rows.read_as,
        written=rows.written,
        ignored=rows.ignored,
    )
    options = options or {}
    if rows.labels is None:
        return dataset if is_new else typed(dataset, options)
    # Lists are spelt out once, which is slow, and not by each of the steps below.
    cells = as_text(rows.labels) if rows.labels.dtype.is_nested() else rows.labels
    are_words = isinstance(rows.items, Sentences)
    asked = options.get("label_type") or (TAGS.name if not are_words and are_tags(cells) else None)
    written = label_text(cells, asked)
    used = written.filter(rows.splits != Split.DEV).drop_nulls()
    classes = tag_sets(written, used, rows.tags) if asked == TAGS.name else classes_of(used)
    positions = written.cast(pl.Enum(classes), strict=False).to_physical().cast(pl.Int64)
    dataset = replace(
        dataset,
        labels=positions.fill_null(UNLABELLED).to_numpy(),
        classes=classes,
        label_type=TAGS.name if asked == TAGS.name else CLASSES.name,
    )
    if is_new:
        return dataset
    if (label_type := type_of(dataset := typed(dataset, options))).is_discrete:
        check_labels(used, rows.task, label_type, check_spelling=not are_words)
    return dataset


def join(first: Rows, second: Rows, splits: Ints) -> Rows:
    """Two sources that were read alike, one after the other, with a new split for each example."""

    def joined(field: str) -> pl.Series | None:
        parts = [(getattr(rows, field), len(rows.splits)) for rows in (first, second)]
        if all(part is None for part, _ in parts):
            return None
        return pl.concat(_blank(n) if part is None else as_text(part) for part, n in parts)

    for shift in second.shifts:
        notify(f"{shift} Results on these rows measure that shift too.")
    items, item_rows = _join_items(first.items, second.items), None
    if first.item_rows is not None and second.item_rows is not None:
        item_rows = np.concatenate([first.item_rows, second.item_rows + len(first.items)])
    if isinstance(first.items, Sentences) and second.groups is not None:
        second = replace(second, groups=second.groups + len(first.items.sentences))
    cells: Any = {field: joined(field) for field in ("labels", "groups", "ids", "annotators")}
    for name in ("written", "ignored"):
        cells[name] = _join_tables(getattr(first, name), getattr(second, name), len(second.splits))
    return replace(first, items=items, item_rows=item_rows, splits=splits, **cells)


def _join_tables(
    first: pl.DataFrame | None, second: pl.DataFrame | None, n_second: int
) -> pl.DataFrame | None:
    """The columns of `first`, which are blank in the rows of a `second` that lacks them."""
    if first is None or second is None:
        return None if first is None else pl.concat([first, first.clear(n_second)])
    parts = (pl.DataFrame(map(as_text, each)) for each in (first, second))
    return pl.concat(parts, how="diagonal")[:, : first.width]


def _blank(n: int) -> pl.Series:
    return pl.Series(dtype=pl.String).extend_constant(None, n)


def _group_numbers(groups: pl.Series) -> Ints:
    """Groups numbered in order of appearance. A row with a blank is a group of its own."""
    table = as_text(groups).to_frame("group").with_row_index("row")
    first = pl.when(pl.col("group").is_null()).then("row").otherwise(pl.min("row").over("group"))
    return table.select(first.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()


def _join_items(first: Items, second: Items) -> Items:
    match first, second:
        case Texts(), Texts():
            spans = first.spans + second.spans if first.spans and second.spans else None
            return Texts(first.texts + second.texts, spans)
        case Sentences(), Sentences():
            spaces = first.spaces + second.spaces if first.spaces and second.spaces else None
            return Sentences(first.sentences + second.sentences, spaces)
        case ImageFiles(), ImageFiles():
            return ImageFiles(first.paths + second.paths)
        case Numbers(), Numbers():
            return Numbers(_concatenate(first.values, second.values), first.columns)
        case Table(), Table():
            return replace(first, columns=tuple(map(_join_columns, first.columns, second.columns)))
    raise TypeError("Only items that were read alike can be joined.")


def _join_columns(first: Column, second: Column) -> Column:
    if not first.words:
        return replace(first, values=np.concatenate([first.values, second.values]))
    words = tuple(sorted({*first.words, *second.words}))
    position = {word: at for at, word in enumerate(words)}
    parts = [
        np.array([position[word] for word in each.words], np.int32)[each.values]
        for each in (first, second)
    ]
    return replace(first, values=np.concatenate(parts), words=words)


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
