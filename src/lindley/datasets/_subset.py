"""Writing some of a source's examples in the format that it came in."""

import gzip
import json
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify, require_extra
from lindley.core.files import StrPath, atomic
from lindley.core.formulas import guard_text
from lindley.core.items import ImageFiles, Sentences
from lindley.datasets._arrays import read_arrays
from lindley.datasets._conllu import read_conllu
from lindley.datasets._dataset import Dataset
from lindley.datasets._decoding import read_utf8, suffix_of
from lindley.datasets._load import Source, locate
from lindley.datasets._treebank import conllu_splits, sentence_of
from lindley.datasets.tables._delimited import find_separator
from lindley.datasets.tables._reading import (
    JSON_SUFFIXES,
    PARQUET_SUFFIXES,
    WORKBOOK_SUFFIXES,
    json_records,
    read_frame,
)
from lindley.datasets.tables._workbooks import write_workbook


def subset_writer(
    source: Source, dataset: Dataset, out: StrPath, sheet: str | None = None
) -> Callable[[Ints], None]:
    """A function that writes training examples of `dataset` to `out`, in the source's order.

    The destination is checked now, so that no work is wasted on one that cannot be written.
    `sheet` is the one that `dataset` was read from.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError("Only data from a file can be written again; index yours with `rows`.")
    origin, path = locate(source)[1], Path(out).expanduser()
    items = dataset.items
    if isinstance(items, ImageFiles):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"The kept images need a new or empty folder, and {path} is neither.")
        write = partial(_copy_images, origin, items)
    elif isinstance(items, Sentences):
        _require_suffix(path, ".conllu")
        write = partial(_write_sentences, origin, items)
    else:
        suffix = ".xlsx" if suffix_of(origin) in WORKBOOK_SUFFIXES else suffix_of(origin)
        _require_suffix(path, suffix)
        if suffix == ".xlsx":
            require_extra("excel", "Writing a workbook", "xlsxwriter")
        is_table = suffix not in (".npz", ".npy")
        write = partial(_write_table, origin, sheet) if is_table else partial(_write_arrays, origin)
    if origin.is_dir() and path.resolve().is_relative_to(origin.resolve()):
        raise InputError(
            f"{path} lies in {origin}, and would become part of the data. Move it out."
        )
    return lambda examples: write(np.sort(dataset.item_rows[examples, 0]), path)


def _require_suffix(path: Path, suffix: str) -> None:
    can_be_packed = suffix not in (".npz", ".npy", ".xlsx", *PARQUET_SUFFIXES)
    if (suffix_of(path) if can_be_packed else path.suffix.lower()) != suffix or path.is_dir():
        raise InputError(f"The kept rows have the data's format: give a {suffix} file, not {path}.")


def _copy_images(origin: Path, items: ImageFiles, rows: Ints, path: Path) -> None:
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        staged = Path(scratch) / path.name
        for row in rows:
            copy = staged / items.paths[row].relative_to(origin)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(items.paths[row], copy)
        if path.exists():
            path.rmdir()
        staged.rename(path)


def _write_sentences(origin: Path, items: Sentences, rows: Ints, path: Path) -> None:
    """Whole sentences, since a word alone is no CoNLL-U."""
    sentences = [sentence for file in conllu_splits(origin) for sentence in read_conllu(file)]
    kept = np.unique(sentence_of(items, rows))
    _write_text("".join(f"{sentences[each].lines}\n\n" for each in kept), path)


def _write_arrays(origin: Path, rows: Ints, path: Path) -> None:
    """Arrays that do not describe the training rows, such as `x_test`, are kept whole."""
    arrays = read_arrays(origin)
    n_rows = next(len(array) for key, array in arrays.items() if key.lower() in ("x", "x_train"))
    kept = {
        key: array[rows]
        if array.shape[:1] == (n_rows,) and not key.lower().endswith("_test")
        else array
        for key, array in arrays.items()
    }
    with atomic(path) as scratch, scratch.open("wb") as file:
        if suffix_of(path) == ".npy":
            np.save(file, kept["x"], allow_pickle=False)
        else:
            np.savez(file, allow_pickle=False, **kept)


def _write_table(origin: Path, sheet: str | None, rows: Ints, path: Path) -> None:
    suffix = suffix_of(path)
    if suffix in JSON_SUFFIXES:
        records = list(json_records(origin))
        lines = [json.dumps(records[row]) for row in rows]
        _write_text(
            "[" + ",\n".join(lines) + "]\n" if suffix == ".json" else "\n".join(lines) + "\n", path
        )
        return
    table = read_frame(origin, sheet)[rows]
    if suffix == ".xlsx":
        write_workbook(table, path, sheet)
    elif suffix in PARQUET_SUFFIXES:
        with atomic(path) as scratch:
            table.write_parquet(scratch)
    else:
        _write_delimited(table, find_separator(read_utf8(origin)) or ",", path)


def _write_delimited(table: pl.DataFrame, separator: str, path: Path) -> None:
    header = pl.DataFrame([table.columns], schema=table.schema, orient="row")
    guarded = guard_text(lines := pl.concat([header, table]))
    if not guarded.equals(lines):
        notify(
            f"In {path}, a quote stands before each text that a spreadsheet would run as a "
            "formula. Lindley reads such a text without it; other programs do not."
        )
    _write_text(guarded.write_csv(separator=separator, include_header=False), path)


def _write_text(text: str, path: Path) -> None:
    content = text.encode()
    with atomic(path) as scratch:
        scratch.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
