"""How to read a source: the options that every command taking data shares."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from lindley.core.errors import InputError, unknown_name

TABLE_OPTIONS = (
    *("label", "text", "span", "id", "group", "split", "ignore", "types"),
    *("decimal", "encoding", "sheet", "no_header"),
)


class DataOptions(TypedDict, total=False):
    """Keywords of `load`, and of every command that takes data. `DATA_OPTIONS` describes them."""

    task: str | None
    label: str | Sequence[str] | None
    label_type: str | None
    text: str | Sequence[str] | None
    span: str | Sequence[str] | None
    id: str | None
    group: str | None
    annotator: str | None
    split: str | None
    ignore: str | Sequence[str] | None
    types: str | Mapping[str, str] | None
    decimal: str | None
    encoding: str | None
    sheet: str | None
    no_header: bool | None
    test: Any


def ignoring(options: DataOptions, columns: Sequence[str]) -> DataOptions:
    """`options`, by which those columns are no features either."""
    ignored = options.get("ignore") or []
    ignored = ignored.split(",") if isinstance(ignored, str) else ignored
    return {**options, "ignore": [*ignored, *columns]} if columns else options


def refuse_unknown(options: DataOptions) -> None:
    """Refuse a keyword that is no option."""
    for name in options.keys() - DataOptions.__annotations__.keys():
        raise unknown_name("option", name, DataOptions.__annotations__)


def refuse(options: DataOptions, names: Iterable[str], kind: str) -> None:
    """Refuse those of the options `names` that are given, as not being for this `kind` of data."""
    for name in names:
        if (value := options.get(name)) is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {kind}; leave it out.")
