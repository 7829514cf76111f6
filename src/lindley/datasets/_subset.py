"""Writing some of a source's examples in the format that it came in."""

import gzip
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify, require_extra
from lindley.core.files import StrPath, atomic, require_writable_folder
from lindley.core.formulas import guard_text, guarded_csv
from lindley.core.items import ImageFiles, Sentences
from lindley.datasets._arrays import read_arrays
from lindley.datasets._conllu import COLUMNS
from lindley.datasets._dataset import Dataset
from lindley.datasets._decoding import read_utf8, suffix_of, text_lines
from lindley.datasets._load import Source, locate
from lindley.datasets._options import DataOptions
from lindley.datasets._tagged import TAGGED_SUFFIXES
from lindley.datasets._treebank import reader_for, sentence_of, sentence_splits
from lindley.datasets.tables._arff import arff_lines
from lindley.datasets.tables._fasttext import is_fasttext
from lindley.datasets.tables._header import header_rows
from lindley.datasets.tables._json import json_records
from lindley.datasets.tables._reading import (
    JSON_SUFFIXES,
    PARQUET_SUFFIXES,
    WORKBOOK_SUFFIXES,
    read_cells,
    read_parquet,
)
from lindley.datasets.tables._workbooks import write_workbook


def subset_writer(
    source: Source, dataset: Dataset, out: StrPath, **options: Unpack[DataOptions]
) -> Callable[[Ints], None]:
    """A function that writes training examples of `dataset` to `out`, in the source's order.

    The destination is checked now, so that no work is wasted on one that cannot be written.
    `options` are those with which `dataset` was read.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError("Only data from a file can be written again; index yours with `rows`.")
    origin, path = locate(source)[1], Path(out).expanduser()
    items = dataset.items
    if isinstance(items, ImageFiles):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"The kept images need a new or empty folder, and {path} is neither.")
        require_writable_folder(path.parent)
        write = partial(_copy_images, origin, items)
    elif isinstance(items, Sentences):
        suffixes = TAGGED_SUFFIXES if dataset.task.startswith("tag") else (".conllu", ".conllup")
        _require_suffix(path, suffix_of(path) if suffix_of(path) in suffixes else suffixes[0])
        write = partial(_write_sentences, origin, items, dataset.task)
    else:
        suffix = ".xlsx" if suffix_of(origin) in WORKBOOK_SUFFIXES else suffix_of(origin)
        if suffix == ".safetensors":
            raise InputError("A subset cannot be written as .safetensors; give the data as .npz.")
        _require_suffix(path, suffix)
        if suffix == ".xlsx":
            require_extra("excel", "Writing a workbook", "xlsxwriter")
        write = partial(_write_table, origin, options, len(items))
        write = partial(_write_arrays, origin) if suffix in (".npz", ".npy") else write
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


def _write_sentences(origin: Path, items: Sentences, task: str, rows: Ints, path: Path) -> None:
    """Whole sentences, since a word alone is no CoNLL-U."""
    sentences = [
        sentence for file in sentence_splits(origin) for sentence in reader_for(task)(file)
    ]
    kept = [sentences[each] for each in np.unique(sentence_of(items, rows))]
    blocks = []
    columns: tuple[str, ...] = COLUMNS
    for sentence in kept:
        if sentence.columns != columns:
            columns = sentence.columns
            blocks.append(f"# global.columns = {' '.join(columns)}\n")
        blocks.append(f"{sentence.lines}\n\n")
    _write_text("".join(blocks), path)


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


def _write_table(origin: Path, options: DataOptions, n_rows: int, rows: Ints, path: Path) -> None:
    def kept(table: pl.DataFrame) -> pl.DataFrame:
        if table.height != n_rows:
            raise InputError(
                f"{origin} had {n_rows:,} rows and now has {table.height:,}. Run again."
            )
        return table[rows]

    def kept_lines(lines: Iterable[str]) -> list[str]:
        return kept(pl.DataFrame({"line": list(lines)}))["line"].to_list()

    suffix = suffix_of(path)
    if suffix in PARQUET_SUFFIXES:
        with atomic(path) as scratch:
            return kept(read_parquet(origin)).write_parquet(scratch)
    if suffix == ".xlsx":
        return write_workbook(kept(read_cells(origin, options).table), path, options.get("sheet"))
    content, _ = read_utf8(origin, 1, options.get("encoding"))
    if suffix in JSON_SUFFIXES:
        lines = kept_lines(map(json.dumps, json_records(origin, content)))
        lines = ["[" + ",\n".join(lines) + "]"] if suffix == ".json" else lines
    elif suffix == ".arff":
        header, numbered_lines = arff_lines(text_lines(content, origin), origin)
        lines = header + kept_lines(numbered_lines.values())
    elif is_fasttext(content):
        lines = kept_lines(filter(str.strip, text_lines(content, origin)))
    else:
        table, _, separator = read_cells(origin, options)
        return _write_delimited(kept(table), separator, path)
    return _write_text("".join(f"{line}\n" for line in lines), path)


def _write_delimited(table: pl.DataFrame, separator: str | None, path: Path) -> None:
    header = pl.DataFrame(header_rows(table), schema=table.schema, orient="row")
    lines = pl.concat([header, table])
    if not guard_text(lines).equals(lines):
        notify(
            f"In {path}, a quote stands before each text that a spreadsheet would run as a "
            "formula. Lindley reads such a text without it; other programs do not."
        )
    separator = separator or ("," if suffix_of(path) == ".csv" else "\t")
    _write_text(guarded_csv(lines, separator), path)


def _write_text(text: str, path: Path) -> None:
    content = text.encode()
    with atomic(path) as scratch:
        scratch.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
