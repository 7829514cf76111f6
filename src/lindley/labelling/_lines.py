"""The lines of a file of labels, whichever command or person wrote it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.votes import UNNAMED
from lindley.datasets import DataOptions, Dataset, folded, label_text
from lindley.labelling._digests import DIGEST
from lindley.labelling._exports import ANNOTATOR, read_export

_PREFIX = "data_"


@dataclass(frozen=True)
class Line:
    """What a line says, as text; None where it is blank.

    Attributes:
        cells: The example's content, under the names that `describe` gives the columns.
        given: The label that the example had when an audit wrote the line.
        annotator: Whose vote the label is; None in a file that does not say.
    """

    label: str | None
    row: str | None
    id: str | None
    digest: str | None
    cells: Mapping[str, str]
    given: str | None
    annotator: str | None

    @property
    def has_content(self) -> bool:
        """Whether the line can be checked against an example."""
        return bool(self.digest or self.cells)

    def __str__(self) -> str:
        return f"id {self.id!r}" if self.id not in (None, self.row) else f"row {self.row!r}"


def read_lines(
    source: Any, origin: str, dataset: Dataset, shown: Sequence[str], options: DataOptions
) -> list[Line]:
    """The lines that hold a person's label, and for picks also those left blank.

    `shown` are the columns in which `describe` gives an example's content.
    """
    table = read_export(source, origin, dataset)
    roles = _find_roles(table, origin, dataset.task, shown, options)
    if "source" in roles:
        by_model = table[roles["source"]].str.to_lowercase().eq_missing("model")
        table = table.filter(~by_model)
        if by_model.any():
            notify(
                f"{by_model.sum():,} line(s) of {origin} are skipped: their `source` is `model`."
            )
    table = table.with_columns(label_text(table[roles["label"]]))
    if not table[roles["label"]].count():
        notify(f"{origin} has no labels. Fill in its `label` column, and save it.")
    if "rank" not in roles or "given" in roles:  # An audit lists every row, and picks none.
        table = table.filter(table[roles["label"]].is_not_null())
    content = _find_content(table, roles, shown, options)
    return [_line(cells, roles, content) for cells in table.iter_rows(named=True)]


def _find_roles(
    table: pl.DataFrame, origin: str, task: str, shown: Sequence[str], options: DataOptions
) -> dict[str, str]:
    """The table's column for each of ours that it has."""
    ours = ("label", "row", "id", "digest", "rank", "given", "source")
    roles = {role: column for role in ours if (column := _column(table, role, origin))}
    # In a copy of the data, a column with one of our names is the data's own. Picks prefix it.
    own = {folded(name.removeprefix(_PREFIX)) for name in shown if name not in table.columns}
    labels = _column(table, task, origin)
    for role in ("rank", "given", "source"):
        if role in roles and "row" not in roles and (role in own or roles[role] == labels):
            del roles[role]
    if labels and ("label" not in roles or ("label" in own and "row" not in roles)):
        roles = {role: column for role, column in roles.items() if column != labels}
        roles["label"] = labels
    if "id" not in roles and (ids := _column(table, options.get("id"), origin)):
        roles["id"] = ids
    if who := _column(table, options.get("annotator"), origin) or _column(table, ANNOTATOR, origin):
        roles["annotator"] = who
    if "label" not in roles or not roles.keys() & {"row", "id"}:
        raise InputError(
            f"{origin} has the columns {', '.join(table.columns)}, but labels need `label`, and "
            "`row` or `id`. Give picks with their `label` column filled in."
        )
    return roles


def _find_content(
    table: pl.DataFrame, roles: Mapping[str, str], shown: Sequence[str], options: DataOptions
) -> dict[str, str]:
    """The table's column for each shown one, if it has enough of them to tell examples apart."""
    by_name = {folded(name): name for name in table.columns if name not in roles.values()}
    if "text" in shown:
        text = by_name.get("text") or by_name.get(folded(str(options.get("text") or "")))
        return {"text": text} if text else {}
    found = {name: by_name[folded(name)] for name in shown if folded(name) in by_name}
    # Only our own files have `row`. Others may spell dates and numbers in any way.
    return found if "row" in roles and 2 * len(found) > len(shown) else {}


def _column(table: pl.DataFrame, name: str | None, origin: str) -> str | None:
    """The column of that name, whatever its case. Of two, the one that is filled."""
    alike = [column for column in table if name and folded(column.name) == folded(name)]
    filled = [column for column in alike if column.count()]
    if any(not column.equals(filled[0]) for column in filled[1:]):
        raise InputError(
            f"{origin} has the columns {filled[0].name!r} and {filled[1].name!r}, which differ. "
            "Keep one, or rename the other."
        )
    return next((column.name for column in filled or alike), None)


def _line(
    cells: Mapping[str, str | None], roles: Mapping[str, str], content: Mapping[str, str]
) -> Line:
    said = {role: cells[column] for role, column in roles.items()}
    shown = {name: cells[column] or "" for name, column in content.items()}
    digest = DIGEST.match((said.get("digest") or "").lower())
    return Line(
        label=said["label"],
        row=said.get("row"),
        id=said.get("id"),
        digest=digest[0] if digest else None,
        cells=shown if any(shown.values()) else {},
        given=said.get("given"),
        annotator=(said["annotator"] or UNNAMED) if "annotator" in said else None,
    )
