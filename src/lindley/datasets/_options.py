"""How to read a source: the options that every command taking data shares."""

from collections.abc import Sequence
from typing import Any, TypedDict


class DataOptions(TypedDict, total=False):
    """Keywords of `load`, and of every command that takes data. None means the default.

    Attributes:
        task: For a treebank: `upos`, `xpos`, `deprel` or `feats:NAME`.
        label: A table's column of labels.
        text: A table's column of texts.
        id: A table's column of ids.
        group: A table's column that is equal for rows that are not independent.
        split: A table's column that says `train`, `dev` or `test`.
        ignore: A table's columns that are not features, as a list or separated by commas.
        decimal: A table's decimal mark, `.` or `,`, where its numbers do not show it.
        sheet: The sheet of a workbook.
        no_header: A table's first row is data. Its columns are then named 1, 2 and so on.
        test: Test data of the same kind, which take the place of the source's own.
    """

    task: str | None
    label: str | None
    text: str | None
    id: str | None
    group: str | None
    split: str | None
    ignore: str | Sequence[str] | None
    decimal: str | None
    sheet: str | None
    no_header: bool | None
    test: Any
