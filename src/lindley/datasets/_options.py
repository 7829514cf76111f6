"""How to read a source: the options that every command taking data shares."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from lindley.core.errors import InputError, unknown_name

TABLE_OPTIONS = (
    *("label", "text", "span", "id", "group", "split", "ignore", "types"),
    *("decimal", "sheet", "no_header"),
)


class DataOptions(TypedDict, total=False):
    """Keywords of `load`, and of every command that takes data. None means the default.

    Attributes:
        task: For a treebank: `upos`, `xpos`, `deprel` or `feats:NAME`. For a file of one word a
            line: `tag`, or `tag:N` for its column N.
        label: A table's column of labels. `probe` also takes a list.
        label_type: `class` or `number`. By default mostly distinct fractions are numbers.
        text: A table's column of texts; or two, as a list or separated by a comma, for pairs.
        span: Two columns, likewise, with the start and the end of the part of the text to read.
        id: A table's column of ids.
        group: A table's column that is equal for rows that are not independent.
        annotator: The column that says who gave each label, in a table or in files of labels.
        split: A table's column that says `train`, `dev` or `test`.
        ignore: A table's columns that are not features, as a list or separated by commas.
        types: What columns hold, as a mapping or as `zip=category,age=number`: `number`,
            `category`, `date`, `dmy`, `mdy`, `text` or `vector`. Each is used, even beside a text.
        decimal: A table's decimal mark, `.` or `,`, where its numbers do not show it.
        sheet: The sheet of a workbook.
        no_header: A table's first row is data. Its columns are then named 1, 2 and so on.
        test: Test data of the same kind, which take the place of the source's own. `probe` also
            takes a list, or a mapping from names.
    """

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
    sheet: str | None
    no_header: bool | None
    test: Any


def refuse_unknown(options: DataOptions) -> None:
    """Refuse a keyword that is no option."""
    for name in options.keys() - DataOptions.__annotations__.keys():
        raise unknown_name("option", name, DataOptions.__annotations__)


def refuse(options: DataOptions, names: tuple[str, ...], kind: str) -> None:
    """Refuse those of the options `names` that are given, as not being for this `kind` of data."""
    for name in names:
        if (value := options.get(name)) is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {kind}; leave it out.")
