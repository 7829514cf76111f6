"""Weka's Attribute-Relation File Format, in which OpenML also gives its data."""

import re
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lindley.core.errors import InputError
from lindley.datasets.tables._cells import require_room
from lindley.datasets.tables._header import column_names

_BYTES_A_CELL = 100
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|[^,\s%](?:[^,\t%]*[^,\s%])?|%.*")
_SPARSE_ENTRY = re.compile(rf"(\d+)\s+({_QUOTED}|[^,\s}}]+)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_TYPES = {
    **dict.fromkeys(("numeric", "real", "integer"), pl.Float64),
    **dict.fromkeys(("string", "date"), pl.String),
}


class _Attribute(NamedTuple):
    name: str
    dtype: type[pl.DataType]
    omitted: str | None
    """The value that a sparse row leaves out."""


def arff_lines(lines: list[str], path: Path) -> tuple[list[str], dict[int, str]]:
    """The lines up to `@data`, and the line of each row under its number."""
    lines = [line.strip() for line in lines]
    start = next((n for n, line in enumerate(lines, 1) if line.lower().startswith("@data")), None)
    if start is None:
        raise InputError(f"{path} has no line @data, which an ARFF file needs before its rows.")
    rows = enumerate(lines[start:], start + 1)
    return lines[:start], {n: line for n, line in rows if line and not line.startswith("%")}


def read_arff(text: list[str], path: Path) -> pl.DataFrame:
    """The rows, dense or sparse, with `?` as null and nominal attributes as categories."""
    header, lines = arff_lines(text, path)
    attributes = [_attribute(found, path) for line in header if (found := _ATTRIBUTE.match(line))]
    names = column_names([attribute.name for attribute in attributes], str(path))
    require_room(len(lines), len(names), _BYTES_A_CELL, path)
    rows = [_row(line, attributes, f"{path}, line {number}") for number, line in lines.items()]
    columns = []
    cells = pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")
    for column, attribute in zip(cells, attributes, strict=True):
        typed = column.cast(attribute.dtype, strict=False)
        # A word among numbers stays, to be named as in any other table.
        columns.append(typed if typed.count() == column.count() else column)
    return pl.DataFrame(columns)


def _attribute(declaration: re.Match[str], path: Path) -> _Attribute:
    name, kind = _value(declaration[1]) or "", declaration[2]
    if kind.startswith("{"):
        values = _values(kind[1:].rpartition("}")[0])
        return _Attribute(name, pl.Categorical, values[0] if values else None)
    if (dtype := _TYPES.get(kind.split()[0].lower())) is None:
        raise InputError(
            f"The attribute {name!r} of {path} is {kind[:20]!r}. Only numeric, nominal, string "
            "and date attributes can be read."
        )
    return _Attribute(name, dtype, "0" if dtype is pl.Float64 else None)


def _row(line: str, attributes: list[_Attribute], place: str) -> list[str | None]:
    if line.startswith("{"):
        given = {int(index): _value(token) for index, token in _SPARSE_ENTRY.findall(line)}
        row = [given.pop(index, each.omitted) for index, each in enumerate(attributes)]
        row += given.values()
    else:
        row = _values(line)
    if len(row) != len(attributes):
        raise InputError(
            f"{place}: {len(row)} values, but {len(attributes)} attributes are declared. Write ? "
            "for a missing value, and put quotes around one that holds a comma or a %."
        )
    return row


def _values(line: str) -> list[str | None]:
    return [_value(token) for token in _TOKEN.findall(line) if not token.startswith("%")]


def _value(token: str) -> str | None:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return None if token == "?" else token
