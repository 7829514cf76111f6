"""What `select` and `coreset` return."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from lindley.core.arrays import Ints
from lindley.labelling._progress import accuracy_sentences, left_out_sentences

_PICKS_SHOWN = 10
_CLASSES_SHOWN = 20
_TEXT_SHOWN, _CELL_SHOWN = 60, 20
_LINE, _GAP, _MARK = 83, 3, 7  # A line has 80 characters, and its last column needs no gap.
_ALWAYS_SHOWN = ("rank", "row", "id", "score", "text", "label", "information_gain")


@dataclass(frozen=True, eq=False)
class Selection:
    """Picked examples, best first.

    Attributes:
        picks: The table of `picks.csv`.
        summary: The figures that the result shows, by name.
        unit: That of the scores, and of the information in `summary`.
        warnings: The notices that were raised.
        dropped: After cleaning, the rows that it dropped, most suspect first.
    """

    picks: pl.DataFrame
    summary: Mapping[str, Any]
    unit: str
    warnings: Sequence[str]
    dropped: pl.DataFrame | None = None

    @property
    def rows(self) -> Ints:
        """The picks' rows in the data, counted from 0."""
        return self.picks["row"].to_numpy()

    def __repr__(self) -> str:
        return "\n".join(findings(self))

    def _repr_html_(self) -> str:
        header, rows = first_picks(self)
        lines = [_cells("th", header), *(_cells("td", row) for row in rows)]
        text = "<br>".join(map(html.escape, findings(self)))
        return f"<p>{text}</p><table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def first_picks(selection: Selection) -> tuple[list[str], list[list[str]]]:
    """The header and the top of the picks, for display, without columns that say nothing."""
    top = selection.picks.head(_PICKS_SHOWN)
    if top["id"].equals(top["row"].cast(pl.String)):
        top = top.drop("id")
    top = top.drop("digest", "origin", "file", strict=False)  # The id is the file's short form.
    columns = {
        column.name: [_shown(cell, column.name) for cell in column]
        for column in top
        if column.count()
    }
    widths = {name: _GAP + max(map(len, [_shown(name, name), *columns[name]])) for name in columns}
    # The data's own columns go from the right until the rest fit into a line of the terminal.
    optional, n_hidden = [name for name in columns if name not in _ALWAYS_SHOWN], 0
    while optional and sum(map(widths.__getitem__, columns)) + _MARK * (n_hidden > 0) > _LINE:
        del columns[optional.pop()]
        n_hidden += 1
    if n_hidden:
        columns[f"+{n_hidden}"] = ["..."] * len(top)
    header = [selection.unit if name == "score" else _shown(name, name) for name in columns]
    return header, [list(row) for row in zip(*columns.values(), strict=True)]


def findings(selection: Selection) -> list[str]:
    """The summary in sentences."""
    facts, unit = selection.summary, selection.unit
    lines = [_what_was_picked(selection)] if "method" in facts else []
    if "find" in facts:
        so_far = (
            f", as were {facts['n_found']:,} of the last {n:,} label(s)"
            if (n := facts.get("n_latest"))
            else ""
        )
        lines.append(f"They are the likeliest to be {facts['find']!r}{so_far}.")
    if (dropped := selection.dropped) is not None:
        n_contradicted = dropped["suggested"].count()
        lines.append(
            f"Cleaning dropped {len(dropped):,} rows first: {n_contradicted:,} whose label the "
            f"ensemble contradicts, and {len(dropped) - n_contradicted:,} that it is unsure of."
        )
    for name, title, n_rows in (
        ("kept_labels", "Their labels", len(selection.picks)),
        ("labels", "Labels so far", facts.get("n_labels")),
    ):
        if any(facts.get(name, {}).values()):
            lines.append(f"{title}: {n_rows:,} ({_listed(facts[name])}).")
    return accuracy_sentences(facts) + lines + left_out_sentences(facts, unit)


def _what_was_picked(selection: Selection) -> str:
    facts, n = selection.summary, len(selection.picks)
    n_checks = 0 if facts["method"] == "uniform" else selection.picks["origin"].eq("random").sum()
    return (
        f"{facts['method']} picked {n - n_checks:,} of {facts['n_candidates']:,} rows of "
        f"{facts['data']} ({facts['representation']}, {facts['agent']})."
    ) + f" {n_checks:,} more were drawn at random, to measure the model." * bool(n_checks)


def _listed(counts: Mapping[str, int]) -> str:
    named = [f"{name}: {count:,}" for name, count in counts.items()]
    if len(named) > _CLASSES_SHOWN:
        named[_CLASSES_SHOWN:] = [f"and {len(named) - _CLASSES_SHOWN} more"]
    return ", ".join(named)


def _shown(cell: object, column: str) -> str:
    if isinstance(cell, float):
        return f"{cell:.4f}"
    text = "" if cell is None else " ".join(str(cell).split())
    limit = _TEXT_SHOWN if column in _ALWAYS_SHOWN else _CELL_SHOWN
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def _cells(tag: str, cells: Sequence[str]) -> str:
    return "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)
