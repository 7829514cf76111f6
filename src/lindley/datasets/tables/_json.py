"""JSON and JSON Lines, and the nested objects that other formats can hold too."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from lindley.core.errors import InputError
from lindley.datasets._decoding import check_line_lengths, read_utf8, suffix_of
from lindley.datasets.tables._annotations import with_answers_as_labels
from lindley.datasets.tables._cells import columns_named, require_room, series_of
from lindley.datasets.tables._header import column_names

_MEMORY_FOR_A_BYTE, _BYTES_A_CELL = 8, 16
_DEEPEST = 10
_MOST_INNER_KEYS = 200


def json_records(path: Path, content: bytes | None = None) -> list[dict[str, Any]]:
    """The object of each row: one on each line, or all in one array or document."""
    content = read_utf8(path, _MEMORY_FOR_A_BYTE)[0] if content is None else content
    is_document = content.lstrip().startswith(b"[") or suffix_of(path) == ".json"
    if is_document and (records := _records_in(_parsed(content))) is not None:
        return records
    check_line_lengths(content, path)
    lines = content.split(b"\n")
    if _are_objects(found := _parsed(b"[%b]" % b",".join(line for line in lines if line.strip()))):
        return list(found)
    faulty = (n for n, line in enumerate(lines, 1) if not _are_objects(_parsed(b"[%b]" % line)))
    raise InputError(
        f"{path}, line {next(faulty, 1)}: expected one whole JSON object on each line, or one "
        "array of objects."
    )


def read_json(content: bytes, path: Path, names: Collection[str]) -> pl.DataFrame:
    """A column for each key, with dotted names for the keys of inner objects."""
    records = with_answers_as_labels(json_records(path, content), [*names], str(path))
    return named_frame(list(_columns(records, "", names, str(path))), str(path))


def flattened(
    name: str, cells: list[Any], names: Collection[str], origin: str
) -> Iterator[pl.Series]:
    """The cells as a column; or, if they are objects, as one for each key.

    Objects stay whole where the user names their column, and where their keys are data, like words.
    """
    if (
        all(cell is None or isinstance(cell, dict) for cell in cells)
        and name.count(".") < _DEEPEST
        and not columns_named(name, list(names))
    ):
        objects = [cell or {} for cell in cells]
        if 0 < len(_keys(objects)) <= max(_MOST_INNER_KEYS, min(map(len, objects), default=0)):
            yield from _columns(objects, f"{name}.", names, origin)
            return
    yield series_of(cells, name)


def without_structs(column: pl.Series, names: Collection[str]) -> Iterator[pl.Series]:
    """The column itself, or its fields under dotted names, unless the user names it."""
    if column.dtype != pl.Struct or columns_named(column.name, list(names)):
        yield column
        return
    for field in column.struct.unnest():
        yield from without_structs(field.alias(f"{column.name}.{field.name}"), names)


def named_frame(columns: list[pl.Series], origin: str) -> pl.DataFrame:
    """The columns as a frame, under trimmed names that must differ."""
    names = column_names([column.name for column in columns], origin)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _columns(
    objects: list[dict[str, Any]], prefix: str, names: Collection[str], origin: str
) -> Iterator[pl.Series]:
    keys = _keys(objects)
    trimmed = column_names(list(map(str, keys)), origin)
    require_room(len(objects), len(keys), _BYTES_A_CELL, origin)
    for key, name in zip(keys, trimmed, strict=True):
        yield from flattened(prefix + name, [each.get(key) for each in objects], names, origin)


def _keys(objects: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for each in objects for key in each))


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _records_in(document: Any) -> list[dict[str, Any]] | None:
    """The rows of an array, of `{"data": [...]}`, or of columns as pandas writes them."""
    if not isinstance(document, dict):
        return document if _are_objects(document) else None
    if len(arrays := [each for each in document.values() if each and _are_objects(each)]) == 1:
        return list(arrays[0])
    columns = [
        dict(enumerate(each)) if isinstance(each, list) else each for each in document.values()
    ]
    if not columns or not _are_objects(columns):
        return None
    rows = columns[0].keys()
    if any(c.keys() != rows for c in columns) or not all(str(row).isdecimal() for row in rows):
        return None
    return [{name: each[row] for name, each in zip(document, columns, strict=True)} for row in rows]
