"""From whatever the user has to a `Dataset`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np

from lindley.core.errors import InputError, unknown_name
from lindley.datasets._arrays import array_rows, read_arrays
from lindley.datasets._dataset import Dataset
from lindley.datasets._decoding import stem_of, suffix_of
from lindley.datasets._images import image_rows
from lindley.datasets._options import DataOptions
from lindley.datasets._rows import Rows, Split, assemble, join
from lindley.datasets._schema import Schema
from lindley.datasets._treebank import conllu_files, treebank_rows
from lindley.datasets.tables._cells import series_of
from lindley.datasets.tables._reading import TABLE_SUFFIXES, frame_for, is_frame
from lindley.datasets.tables._roles import table_rows

Source: TypeAlias = Any
"""Whatever `load` takes."""

_TABLE_OPTIONS = (
    "label",
    "text",
    "id",
    "group",
    "split",
    "ignore",
    "decimal",
    "sheet",
    "no_header",
)
_KINDS = (
    "a folder of CoNLL-U files or of images, ud:NAME@VERSION, an .npz or .npy, or a table "
    "(.csv, .tsv, .parquet, .jsonl, .xlsx)"
)


def load(data: Source, **data_options: Unpack[DataOptions]) -> Dataset:
    """Read examples and their labels. A blank label means unlabelled.

    Args:
        data: A CoNLL-U file or a folder of them; `ud:en_ewt@2.6`; a table's file or a data
            frame; a folder of images; an `.npz` or a mapping with `x_train, y_train, x_test,
            y_test` or `x, y, groups`; a tuple `(x, y)` or `(x, y, groups)`; inputs alone; or a
            `Dataset`. The inputs `x` are an array, a data frame, texts, or `Path`s of images.
        **data_options: How to read it: `task`, `label`, `text`, `id`, `group`, `split`, `ignore`,
            `decimal`, `sheet` and `test`, which are the flags of those names.
    """
    _refuse_unknown(data_options)
    if isinstance(data, Dataset):
        _refuse(data_options, tuple(data_options), "data that are already loaded")
        return data
    if isinstance(data, str | os.PathLike):
        name, data = locate(data)
        if conllu_files(data):
            return assemble(treebank_rows(data, name, *task_and_test(data_options)))
    _refuse(data_options, ("task",), "data other than treebanks")
    rows = _read(data, data_options)
    if (test := data_options.get("test")) is not None:
        _refuse(data_options, ("split",), "data that come with --test")
        rows = _with_test(rows, _read(test, data_options))
    return assemble(rows)


def load_like(source: Source, schema: Schema, **data_options: Unpack[DataOptions]) -> Dataset:
    """Read new rows as the data with that `schema` were read."""
    if schema.kind == "words":
        data_options = {"task": schema.task, **data_options}
    dataset = load(source, **data_options)
    found = dataset.schema
    if (found.kind, found.fields, found.shape) != (schema.kind, schema.fields, schema.shape):
        raise InputError(f"{dataset.name} has other inputs than the training data had.")
    return dataset


def task_and_test(options: DataOptions) -> tuple[str, Path | None]:
    """The two options that a treebank takes; any other is refused."""
    _refuse_unknown(options)
    _refuse(options, _TABLE_OPTIONS, "a treebank")
    test = options.get("test")
    return options.get("task") or "upos", None if test is None else locate(test)[1]


def locate(source: object) -> tuple[str, Path]:
    """The name for titles and the place on disk, after downloading if need be."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected the path of a treebank, not {type(source).__name__}.")
    if isinstance(source, str) and source.startswith("ud:"):
        from lindley.datasets._download import download_treebank

        return download_treebank(source)
    path = Path(source).expanduser()
    if not os.fspath(source) or not path.exists():
        raise InputError(f"There is no file or folder {os.fspath(source)!r}. Give {_KINDS}.")
    return path.resolve().name.removeprefix("UD_") if path.is_dir() else stem_of(path), path


def _read(source: Source, options: DataOptions) -> Rows:
    if is_frame(source):
        return _with_index(table_rows(frame_for(source, options), "data", options), source)
    if not isinstance(source, str | os.PathLike):
        _refuse(options, _TABLE_OPTIONS, "arrays")
        return array_rows(_named_arrays(source), "data")
    name, path = locate(source)
    if path.is_dir():
        _refuse(options, _TABLE_OPTIONS, "a folder of images")
        return image_rows(path)
    if suffix_of(path) in (".npz", ".npy"):
        _refuse(options, _TABLE_OPTIONS, "arrays")
        return array_rows(read_arrays(path), name)
    if suffix_of(path) not in TABLE_SUFFIXES and path.suffix:
        raise InputError(f"{path} is not of a kind that can be read here. Give {_KINDS}.")
    return table_rows(frame_for(path, options), name, options)


def _named_arrays(source: Source) -> Mapping[str, Any]:
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, tuple) or all(isinstance(each, str | Path) for each in source):
        return {"x": source}
    if len(source) > 3:
        raise InputError(f"Expected (x, y) or (x, y, groups), not a tuple of {len(source)}.")
    return dict(zip(("x", "y", "groups"), source, strict=False))


def _with_index(rows: Rows, frame: Any) -> Rows:
    """A pandas index names the rows, unless a column does."""
    index = getattr(frame, "index", None)
    if rows.ids is not None or index is None or np.array_equal(index, np.arange(len(index))):
        return rows
    return replace(rows, ids=series_of(list(index), "id"))


def _with_test(rows: Rows, test: Rows) -> Rows:
    """`test` takes the place of the source's test split; all of it, unless it has one itself."""
    former = np.where(rows.splits == Split.TEST, Split.DEV, rows.splits)
    is_test = test.splits == Split.TEST
    added = np.where(is_test | ~is_test.any(), Split.TEST, Split.DEV)
    return join(rows, test, np.concatenate([former, added]))


def _refuse_unknown(options: DataOptions) -> None:
    for name in options.keys() - DataOptions.__annotations__.keys():
        raise unknown_name("option", name, DataOptions.__annotations__)


def _refuse(options: DataOptions, names: tuple[str, ...], kind: str) -> None:
    for name in names:
        if (value := options.get(name)) is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {kind}; leave it out.")
