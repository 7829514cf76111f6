"""What `audit` returns, in sentences and as a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.reporting._page import render_template
from lindley.reporting._wording import counted, number, percent
from lindley.selection.auditing import FLAGGED_ABOVE

IS_FLAGGED = pl.col("chance_wrong") > FLAGGED_ABOVE

_ROWS_SHOWN, _PAIRS_NAMED, _CONFLICTS_NAMED = 48, 3, 3
_OF_PICKS = ("rank", "row", "id", "score", "digest", "origin", "label", "file")
_NOT_CONTENT = (*_OF_PICKS, "chance_wrong", "given", "suggested", "mistake", "all_votes")
_MARK = '<p class="kind">Audit of labels</p>'


@dataclass(frozen=True, eq=False)
class Audit:
    """Every labelled training row, most suspect first.

    Attributes:
        table: The table of `audit.csv`. With its `label` filled in, `labels=` takes it.
        summary: The figures that the result shows, by name.
        unit: That of the scores.
        warnings: The notices that were raised.
        confusions: `given, suggested, rows`: how many flagged rows each pair of classes has.
            For tags it is `mistake, rows`.
        conflicts: The rows whose input occurs with another label. `input` numbers those inputs.
        annotators: `annotator, votes, agreement, reliability`, the least reliable first; None if
            no annotator is named. The last two rest on the rows that have several votes.
    """

    table: pl.DataFrame
    summary: Mapping[str, Any]
    unit: str
    warnings: Sequence[str]
    confusions: pl.DataFrame
    conflicts: pl.DataFrame
    annotators: pl.DataFrame | None = None

    @property
    def flagged(self) -> pl.DataFrame:
        """The top of the table: the rows whose label is more likely wrong than right."""
        return self.table.head(self.summary["n_flagged"])

    def __repr__(self) -> str:
        return "\n".join(sentences(self))

    def _repr_html_(self) -> str:
        return _render("audit_cell", self, top_rows(self).head(10), pictures=())


def top_rows(audit: Audit) -> pl.DataFrame:
    """The rows that the report shows. Those that a person has checked are not among them."""
    n_open = audit.summary["n_labels"] - audit.summary["n_confirmed"]
    return audit.table.head(min(_ROWS_SHOWN, n_open))


def content_of(row: Mapping[str, Any]) -> str:
    """A line of the table as a person would read its input."""
    cells = {key: cell for key, cell in row.items() if key not in _NOT_CONTENT and cell is not None}
    return str(cells.get("text") or ", ".join(f"{name}: {cell}" for name, cell in cells.items()))


def audit_page(audit: Audit, pictures: Sequence[NDArray[np.uint8]], file: str) -> str:
    """The report; `pictures` are those of `top_rows`, or none, and `file` holds the table."""
    return _render("audit", audit, top_rows(audit), pictures=pictures, file=file)


def is_audit_page(path: Path) -> bool:
    """Whether the file is such a report."""
    return _MARK.encode() in path.read_bytes()


def _render(name: str, audit: Audit, top: pl.DataFrame, **more: Any) -> str:
    rows = [row | {"content": content_of(row)} for row in top.iter_rows(named=True)]
    return render_template(name, audit=audit, sentences=sentences(audit), rows=rows, **more)


def sentences(audit: Audit) -> list[str]:
    """The summary."""
    facts = audit.summary
    judge = f"{facts['representation']}, {facts['agent']}" if facts["agent"] else "your model"
    lines = [
        f"{_share_wrong(facts)} Flagged as more likely wrong than right: {facts['n_flagged']:,}.",
        f"Left out, a label has {number(facts['bayesian_mi'])} {audit.unit} of Bayesian MI on "
        f"average ({judge}).",
    ]
    if facts["n_confirmed"]:
        lines.append(f"Checked by a person, and not raised again: {facts['n_confirmed']:,}.")
    if pairs := audit.confusions.head(_PAIRS_NAMED).rows():
        named = "; ".join(f"{' for '.join(map(repr, kind))} ({rows:,})" for *kind, rows in pairs)
        lines.append(f"Most often flagged: {named}.")
    if facts["n_conflicts"]:
        first = audit.conflicts.filter(pl.col("input") <= _CONFLICTS_NAMED).partition_by("input")
        named = "; ".join(
            " and ".join(
                map(str, each.unique("given", keep="first", maintain_order=True)["row"][:2])
            )
            for each in first
        )
        lines.append(
            f"Equal inputs with different labels: {facts['n_conflicts']:,}, such as rows {named}."
        )
    if audit.annotators is not None:
        lines += _on_annotators(facts, audit.annotators)
    if facts["wrong_share"] is None:
        lines.append(
            "Far more may be wrong: errors that are made consistently cannot be seen, since the "
            "model learns them too. To count them, check 100 random rows with `lindley estimate`."
        )
    return lines


def _share_wrong(facts: Mapping[str, Any]) -> str:
    if facts["wrong_share"] is None:
        least, n = facts["least_share"], facts["n_labels"]
        return (
            f"At least {percent(least)} of the {n:,} labels of {facts['data']} are likely to be "
            f"wrong ({counted(round(least * n), 'row')})."
        )
    return (
        f"By {counted(facts['n_checks'], 'random check')}, {percent(facts['wrong_share'])} of the "
        f"labels of {facts['data']} were wrong at the earlier audit "
        f"(95% interval: {percent(facts['wrong_low'])} to {percent(facts['wrong_high'])})."
    )


def _on_annotators(facts: Mapping[str, Any], annotators: pl.DataFrame) -> list[str]:
    line = (
        f"{counted(facts['n_annotators'], 'annotator')} gave {counted(facts['n_votes'], 'vote')}."
    )
    if facts["agreement"] is not None:
        line += (
            f" Two votes on a row agree {percent(facts['agreement'])} of the time (Krippendorff's "
            f"alpha: {number(facts['alpha'])}), and {facts['n_disputed']:,} rows are disputed. The "
            "rows at the top are those most worth another opinion."
        )
    if len(rated := annotators.drop_nulls("reliability")) < 2:
        return [line]
    (worst, *_, low), (best, *_, high) = rated.row(0), rated.row(-1)
    return [
        line,
        f"Right votes, as estimated on the rows that have several: from {percent(low)} ({worst}) "
        f"to {percent(high)} ({best}).",
    ]
