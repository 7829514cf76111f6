"""From whatever the user has to a `Dataset`."""

import os
from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.items import Numbers, Sentences
from lindley.core.options import documents_options
from lindley.datasets._arrays import array_rows, read_arrays
from lindley.datasets._containers import frame_rows, like_training
from lindley.datasets._dataset import Dataset
from lindley.datasets._decoding import stem_of, suffix_of
from lindley.datasets._images import IMAGE_SUFFIXES, image_rows
from lindley.datasets._layout import Layout
from lindley.datasets._options import TABLE_OPTIONS, DataOptions, refuse, refuse_unknown
from lindley.datasets._rows import Rows, Split, assemble, join
from lindley.datasets._treebank import sentence_files, treebank_rows
from lindley.datasets._votes import with_votes
from lindley.datasets.tables._doubts import notice_leaks
from lindley.datasets.tables._frames import is_frame
from lindley.datasets.tables._reading import TABLE_SUFFIXES
from lindley.datasets.tables._shift import shifts_in

Source: TypeAlias = Any
"""Whatever `load` takes."""

_LOADED = "data that are already loaded"
_KINDS = (
    "a folder of CoNLL files or of images, ud:NAME@VERSION, an .npz or .npy, or a table "
    "(.csv, .tsv, .parquet, .jsonl, .xlsx)"
)


@documents_options
def load(data: Source, **data_options: Unpack[DataOptions]) -> Dataset:
    """Read examples and their labels. A blank label means unlabelled.

    Args:
        data: A table's file or a data frame; a file of CoNLL-U or of one word a line, a folder of
            them, or `ud:en_ewt@2.6`; a folder of images; an `.npz` or a mapping with `x_train,
            y_train, x_test, y_test` or `x, y, groups`; a tuple `(x, y)` or `(x, y, groups)`; inputs
            alone; or a `Dataset`. `x` is an array or tensor, a data frame, texts, or `Path`s of
            images.
    """
    refuse_unknown(data_options)
    if are_several(data_options.get("test")) or isinstance(data_options.get("label"), list | tuple):
        raise InputError(
            "Only probe takes a list of test sets or of label columns, and not with a preset; "
            "give one of each."
        )
    if isinstance(data, Dataset):
        refuse(data_options, data_options.keys() - {"annotator"}, _LOADED)
        return data
    rows, test = _read(data, data_options), data_options.get("test")
    # A treebank reads its test data itself, since those may be one of its own files.
    tests = [] if test is None or isinstance(rows.items, Sentences) else [test]
    return _with_tests(rows, tests, data_options, keep_own=not tests)[0]


def load_with_tests(
    data: Source, tests: Sequence[Source], options: DataOptions, *, keep_own: bool
) -> tuple[Dataset, list[Ints]]:
    """One data set of `data` and all `tests`, and the test examples that each of them brought.

    The test split of `data` itself is used only with `keep_own`.
    """
    refuse_unknown(options)
    if isinstance(data, Dataset):
        refuse(options, ("test",), _LOADED)
    return _with_tests(_read(data, {**options, "test": None}), tests, options, keep_own=keep_own)


def are_several(test: Source) -> bool:
    """Whether `test` lists or names sources, and is not itself one, such as a list of texts."""
    if isinstance(test, Mapping):
        return bool(test) and not {"x", "x_train", "x_test"} & {str(key).lower() for key in test}
    is_list = isinstance(test, list) or (isinstance(test, tuple) and _are_names(test))
    return is_list and bool(test) and all(map(_is_whole_source, test))


def _are_names(source: tuple[Any, ...]) -> bool:
    return all(isinstance(each, str | Path) for each in source)


def _is_whole_source(each: Source) -> bool:
    if isinstance(each, str | os.PathLike):
        is_image = Path(each).suffix.lower() in IMAGE_SUFFIXES
        return os.fspath(each).startswith("ud:") or (os.path.exists(each) and not is_image)  # noqa: PTH110
    if isinstance(each, Mapping | tuple):  # It holds arrays, unless it is the cells of one row.
        parts = each.values() if isinstance(each, Mapping) else each
        are_arrays = all(isinstance(part, Sized) and not isinstance(part, str) for part in parts)
        return are_arrays and not (isinstance(each, Mapping) and are_several(each))
    return is_frame(each)


def load_like(
    source: Source, layout: Layout, *, allow_shift: bool = False, **options: Unpack[DataOptions]
) -> Dataset:
    """Read new rows as the data with that `layout` were read.

    Columns are matched by name and read in their training types. Labels and splits are optional,
    so `train` may be empty. A column that is mostly unlike training's needs `allow_shift`.
    """
    refuse_unknown(options)
    refuse(options, ("test",), "new rows")
    if isinstance(source, Dataset):
        options.pop("label_type", None)
        items = layout.fitting(load(source, **options).items, source.name)
        dataset = replace(source, items=items, schema=layout)
        shifts = shifts_in(items, layout, source.name, {})
    else:
        rows = _read(source, options, layout)
        dataset, shifts = assemble(rows, options, is_new=True), rows.shifts
    if shifts and not allow_shift:
        raise InputError(
            f"{' '.join(shifts[:3])} Check the units and the spelling. To predict these rows "
            "anyway, give --allow-shift."
        )
    for shift in shifts:
        notify(f"{shift} Their predictions may be far worse than their confidence says.")
    return dataset


def is_table(source: Source) -> bool:
    """Whether `source` is a data frame, or is named like a table's file."""
    is_path = isinstance(source, str | os.PathLike)
    return is_frame(source) or (is_path and suffix_of(Path(source)) in TABLE_SUFFIXES)


def task_and_test(options: DataOptions) -> tuple[str | None, Path | None]:
    """The two options that a treebank takes; any other is refused."""
    refuse_unknown(options)
    refuse(options, TABLE_OPTIONS, "a treebank")
    test = options.get("test")
    return options.get("task"), None if test is None else locate(test)[1]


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


def _holds_sentences(path: Path, options: DataOptions) -> bool:
    """A .tsv of tagged words is read as a table if an option names its columns."""
    is_table = suffix_of(path) in TABLE_SUFFIXES and any(map(options.get, TABLE_OPTIONS))
    return not is_table and bool(sentence_files(path))


def _read(source: Source, options: DataOptions, like: Layout | None = None) -> Rows:
    """The source's rows; where `like` is given, as the data with that layout were read."""
    name, path = locate(source) if isinstance(source, str | os.PathLike) else ("data", None)
    if path and _holds_sentences(path, options):
        task, test = task_and_test(options)
        task = task or (like.task if like and like.kind == "words" else None)
        return like_training(treebank_rows(path, name, task, test), like)
    refuse(options, ("task",), "data other than treebanks")
    if path is None and not is_frame(source):
        return array_rows(_named_arrays(source), name, options, like)
    if path and path.is_dir():
        refuse(options, TABLE_OPTIONS, "a folder of images")
        return like_training(image_rows(path), like)
    if path and suffix_of(path) in (".npz", ".npy", ".safetensors"):
        return array_rows(read_arrays(path), name, options, like)
    if path and path.suffix and suffix_of(path) not in TABLE_SUFFIXES:
        raise InputError(f"{path} is not of a kind that can be read here. Give {_KINDS}.")
    return frame_rows(source, name, options, like)


def _with_tests(
    rows: Rows, tests: Sequence[Source], options: DataOptions, *, keep_own: bool
) -> tuple[Dataset, list[Ints]]:
    if not keep_own:
        refuse(options, ("split",), "data that come with --test")
        rows = replace(rows, splits=np.where(rows.splits == Split.TEST, Split.DEV, rows.splits))
    layout, ends = rows.read_as, [len(rows.splits)]
    # These options describe the training table, and its layout now has their columns by name.
    label = None if options.get("label") is None else layout.label
    settled: Any = dict.fromkeys(("text", "id", "types", "split", "test")) | {"label": label}
    for test in tests:
        added = _read(test, options | settled, layout)
        rows = join(rows, added, np.concatenate([rows.splits, _as_test(added)]))
        ends.append(len(rows.splits))
    dataset = with_votes(assemble(rows, options), rows.annotators)
    notice_leaks(dataset)
    return dataset, np.split(dataset.test, dataset.test.searchsorted(ends[:-1]))


def _named_arrays(source: Source) -> Mapping[str, Any]:
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, tuple) or _are_names(source):
        return {"x": source}
    if len(source) > 3:
        raise InputError(f"Expected (x, y) or (x, y, groups), not a tuple of {len(source)}.")
    return dict(zip(("x", "y", "groups"), source, strict=False))


def _as_test(test: Rows) -> Ints:
    """The splits of rows that were given as test data: all are, unless they have a test split."""
    items = test.items
    if isinstance(items, Numbers) and items.columns and (n := np.isnan(items.values).sum()):
        notify(f"The test data have {n:,} blank cell(s), which raw reads as the training mean.")
    is_test = test.splits == Split.TEST
    return np.where(is_test | ~is_test.any(), Split.TEST, Split.DEV)
