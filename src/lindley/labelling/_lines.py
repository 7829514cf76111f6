"""The lines of a file of labels, whichever command or person wrote it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.origins import Origin
from lindley.core.votes import UNNAMED
from lindley.datasets import DataOptions, Dataset, folded, label_set, label_text
from lindley.labelling._digests import DIGEST
from lindley.labelling._exports import ANNOTATOR, read_export

_PREFIX = "data_"
_ORIGINS = {str(each): each for each in Origin}


class Answer(NamedTuple):
    """What a person said of a row.

    Attributes:
        label: None while the row awaits its label, or if it was skipped.
        origin: How the row came before them.
        is_review: Whether they checked the label that it had.
        annotator: Whose vote it is, where labels are votes.
    """

    label: str | None
    origin: Origin = Origin.UNKNOWN
    is_review: bool = False
    annotator: str | None = None


@dataclass(frozen=True)
class Line:
    """What a line says, as text; None where it is blank.

    Attributes:
        cells: The example's content, under the names that `describe` gives the columns.
        given: The label that the example had before it was reviewed.
        sample: The draw of `certify` that it belongs to.
    """

    answer: Answer
    row: str | None = None
    id: str | None = None
    digest: str | None = None
    cells: Mapping[str, str] = field(default_factory=dict)
    given: str | None = None
    sample: str | None = None

    @property
    def label(self) -> str | None:
        """The answer's label."""
        return self.answer.label

    @property
    def has_content(self) -> bool:
        """Whether the line can be checked against an example."""
        return bool(self.digest or self.cells)

    def __str__(self) -> str:
        return f"id {self.id!r}" if self.id not in (None, self.row) else f"row {self.row!r}"


def read_lines(
    source: Any,
    name: str,
    dataset: Dataset,
    shown: Sequence[str],
    options: DataOptions,
    *,
    all_blanks: bool = False,
) -> list[Line]:
    """The lines that hold a person's label, and for picks or with `all_blanks` the others too.

    `shown` are the columns in which `describe` gives an example's content.
    """
    table = read_export(source, name, dataset)
    roles = _find_roles(table, name, dataset.task, shown, options)
    if "source" in roles:
        by_model = table[roles["source"]].str.to_lowercase().eq_missing("model")
        table = table.filter(~by_model)
        if by_model.any():
            notify(f"{by_model.sum():,} line(s) of {name} are skipped: their `source` is `model`.")
    labels = label_text(table[roles["label"]], dataset.label_type, label_set(dataset))
    table = table.with_columns(labels.alias(roles["label"]))
    if not table[roles["label"]].count():
        notify(f"{name} has no labels. Fill in its `label` column, and save it.")
    # A blank line is an unanswered pick only in picks. An audit also has ranks, but lists all rows.
    if not all_blanks and ("rank" not in roles or "given" in roles):
        table = table.filter(table[roles["label"]].is_not_null())
    content = _find_content(table, roles, shown, options)
    return [_line(cells, roles, content) for cells in table.iter_rows(named=True)]


def _find_roles(
    table: pl.DataFrame, name: str, task: str, shown: Sequence[str], options: DataOptions
) -> dict[str, str]:
    """The table's column for each of ours that it has."""
    ours = ("label", "row", "id", "digest", "rank", "score", "given", "source", "sample", "origin")
    roles = {role: column for role in ours if (column := _column(table, role, name))}
    # In a copy of the data, a column with one of our names is the data's own. Picks prefix it.
    own = {folded(each.removeprefix(_PREFIX)) for each in shown if each not in table.columns}
    labels = _column(table, task, name)
    for role in ("rank", "score", "given", "source", "sample", "origin"):
        if role in roles and "row" not in roles and (role in own or roles[role] == labels):
            del roles[role]
    # A column `origin` with other values is the data's own, as in the picks of release 0.1.
    if "origin" in roles and not {*table[roles["origin"]].str.to_lowercase()} <= {*_ORIGINS, None}:
        del roles["origin"]
    if labels and ("label" not in roles or ("label" in own and "row" not in roles)):
        roles = {role: column for role, column in roles.items() if column != labels}
        roles["label"] = labels
    if "id" not in roles and (ids := _column(table, options.get("id"), name)):
        roles["id"] = ids
    if who := _column(table, options.get("annotator"), name) or _column(table, ANNOTATOR, name):
        roles["annotator"] = who
    if "label" not in roles or not roles.keys() & {"row", "id"}:
        raise InputError(
            f"{name} has the columns {', '.join(table.columns)}, but labels need `label`, and "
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


def _column(table: pl.DataFrame, wanted: str | None, name: str) -> str | None:
    """The column called `wanted`, whatever its case. Of two, the one that is filled."""
    alike = [column for column in table if wanted and folded(column.name) == folded(wanted)]
    filled = [column for column in alike if column.count()]
    if any(not column.equals(filled[0]) for column in filled[1:]):
        raise InputError(
            f"{name} has the columns {filled[0].name!r} and {filled[1].name!r}, which differ. "
            "Keep one, or rename the other."
        )
    return next((column.name for column in filled or alike), None)


def _line(
    cells: Mapping[str, str | None], roles: Mapping[str, str], content: Mapping[str, str]
) -> Line:
    said = {role: cells[column] for role, column in roles.items()}
    shown = {name: cells[column] or "" for name, column in content.items()}
    digest = DIGEST.match((said.get("digest") or "").lower())
    origin = _origin(said)
    is_review = said.get("given") is not None or origin is Origin.REVIEW
    annotator = (said["annotator"] or UNNAMED) if "annotator" in said else None
    return Line(
        Answer(said["label"], origin, is_review, annotator),
        row=said.get("row"),
        id=said.get("id"),
        digest=digest[0] if digest else None,
        cells=shown if any(shown.values()) else {},
        given=said.get("given"),
        sample=said.get("sample"),
    )


def _origin(said: Mapping[str, str | None]) -> Origin:
    """As the line states it; in a file without that column, as far as its others show it."""
    if "origin" in said:
        return _ORIGINS.get((said["origin"] or "").lower(), Origin.UNKNOWN)
    if said.get("given"):
        return Origin.REVIEW
    if said.get("rank") and said.get("sample"):
        return Origin.RANDOM
    # Picks have a score, or `given` if they are the page's. Without either, a line may be from
    # `uniform` or from `--find`, so its origin is unknown.
    is_picked = said.get("rank") and (said.get("score") or "given" in said)
    return Origin.PICKED if is_picked else Origin.UNKNOWN
