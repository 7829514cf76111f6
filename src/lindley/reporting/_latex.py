"""The results as LaTeX tables."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

from lindley.core.text import visible
from lindley.reporting._ablation import ablation_table
from lindley.reporting._looks import LABEL_AWARE_MARK
from lindley.reporting._overview import Overview
from lindley.reporting._probe import ProbeView
from lindley.reporting._probe_tables import lengths_table, summary_table
from lindley.reporting._table import Cell, Table
from lindley.reporting._view import View
from lindley.reporting._wording import listed
from lindley.store import Run

_Block: TypeAlias = tuple[str, Table]

_LINES_ON_PAGE = 40
_PREAMBLE = (
    "% Needs \\usepackage{booktabs}. Names in other scripts than Latin need XeLaTeX or LuaLaTeX.\n"
)
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # After a row's end, LaTeX would take a bracket or a star for an argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "·": r"\ensuremath{\cdot}",
        "→": r"\ensuremath{\rightarrow}",
        "–": "--",
        "−": r"\ensuremath{-}",
        "²": r"\ensuremath{^2}",
        "∞": r"\ensuremath{\infty}",
        "≥": r"\ensuremath{\geq}",
        "≤": r"\ensuremath{\leq}",
        "ε": r"\ensuremath{\varepsilon}",
        LABEL_AWARE_MARK: r"\ensuremath{^\dagger}",
    }
)


def render_latex(runs: Sequence[Run]) -> str:
    """The content of `table.tex`: a `table*` for each kind of result, with a block for each run."""
    return latex_of(Overview.of(runs))


def latex_of(overview: Overview) -> str:
    """The tables of `overview`."""
    probes, simulations = overview.probes, overview.simulations
    unit = overview.views[0].unit
    further = dict.fromkeys(each.name for view in probes for each in view.qualities[1:])
    reads_labels = any(view.label_aware for view in simulations)
    footnote = f" {LABEL_AWARE_MARK}Reads every label in the pool." if reads_labels else ""
    floats = [
        *(
            each
            for matrix in overview.matrices
            for each in _floats(
                [(matrix.title, matrix.table(measure)) for measure in matrix.measures],
                f"Transfer, with the ends of 95% intervals. {matrix.note}",
            )
        ),
        *_floats(
            [(view.title, summary_table(view)) for view in probes],
            f"Bayesian mutual information in {unit} by the number of training labels, and "
            f"{listed([_qualities(probes), *further])}, with the ends of 95% intervals. "
            "Bold: above every other row of its block, "
            f"by paired 95% intervals. {_coverage(probes)}",
        ),
        *_floats(
            [(view.title, lengths_table(view)) for view in probes if not view.are_numbers],
            "Description lengths, and the training sizes at which the loss falls to ε and Bayesian "
            "mutual information turns positive, with the ends of 95% intervals. ≥ and ≤ mark "
            "bounds; of an interval that runs beyond the data, only the lower end is given. The "
            "intervals of MDL take the training set as given.",
        ),
        *_floats(
            [(view.title, ablation_table(view)) for view in overview.ablations],
            f"The model's own loss in {unit} a token, and its rise when the labels are linearly "
            "erased from one layer. Controls erase shuffled labels, and change the states as much. "
            "The excess has the ends of a 95% interval over texts and controls.",
        ),
        *_floats(
            [(view.title, view.accuracy_table()) for view in simulations],
            f"Test {_qualities(simulations)}: the mean of the trials, "
            f"with the lowest and the highest.{footnote}",
        ),
        *_floats(
            [(view.title, view.targets_table()) for view in simulations],
            f"Labels needed to reach a test {_qualities(simulations)}: "
            "the median of the trials, with the "
            f"quartiles. > marks a target that is not reached within the budget.{footnote}",
        ),
        *_floats(
            [(view.title, view.accuracy_table()) for view in overview.forecasts],
            "Estimated and forecast accuracy on new rows, with the ends of 95% intervals.",
        ),
        *_floats(
            [(view.title, view.targets_table()) for view in overview.forecasts],
            "Labels needed in all for an accuracy, with the range of the forecast's 95% band. "
            "> marks more than ten times the labels in hand.",
        ),
    ]
    return "\n".join([_PREAMBLE, *floats])


def _qualities(views: Sequence[View[Any]]) -> str:
    return " or ".join(dict.fromkeys(view.quality.name for view in views))


def _coverage(probes: Sequence[ProbeView]) -> str:
    titles: dict[str, list[str]] = {}
    for view in probes:
        titles.setdefault(view.coverage, []).append(view.title)
    return " ".join(
        f"The intervals {f'of {listed(names)} ' if len(titles) > 1 else ''}cover {coverage}."
        for coverage, names in titles.items()
    )


def escape(text: str) -> str:
    """`text` as LaTeX that prints it."""
    printable = "".join(
        character if character.isprintable() else " " for character in visible(text)
    )
    return re.sub(r"([-',])(?=\1)", "\\1\0", printable).translate(_ESCAPES).replace("\0", "{}")


def _floats(blocks: Sequence[_Block], caption: str) -> list[str]:
    """A float cannot break across pages, so many blocks make several."""
    pages: list[list[_Block]] = []
    room = 0
    for title, table in blocks:
        if not table.rows:
            continue
        n_lines = len(table.rows) + 3
        if n_lines > room:
            pages.append([])
            room = _LINES_ON_PAGE
        pages[-1].append((title, table))
        room -= n_lines
    return [_float(page, caption) for page in pages]


def _float(blocks: Sequence[_Block], caption: str) -> str:
    n_columns = max(len(table.header) for _, table in blocks)

    def line(texts: Sequence[str]) -> str:
        first, *others = texts
        return " & ".join([first, *[""] * (n_columns - len(texts)), *others]) + r" \\"

    lines: list[str] = []
    for title, table in blocks:
        lines += [
            r"\midrule" if lines else r"\toprule",
            rf"\multicolumn{{{n_columns}}}{{l}}{{\emph{{{escape(title)}}}}} \\",
            line([_heading(cell) for cell in table.header]),
            rf"\cmidrule{{2-{n_columns}}}",
            *(line([_entry(cell) for cell in row]) for row in table.rows),
        ]
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering\small",
            r"\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.25}",
            rf"\begin{{tabular}}{{l{'r' * (n_columns - 1)}}}",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{escape(caption)}}}",
            "\\end{table*}\n",
        ]
    )


def _heading(cell: Cell) -> str:
    if not cell.note:
        return escape(cell.text)
    return rf"\shortstack[r]{{{escape(cell.text)}\\\scriptsize {escape(cell.note)}}}"


def _entry(cell: Cell) -> str:
    if cell.look is not None and cell.look.model is not None:
        return escape(cell.look.name)
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.strong else escape(cell.text)
    if cell.ends is None:
        return text
    low, high = (rf"\mbox{{\tiny {escape(end)}}}" for end in cell.ends)
    return rf"{text}\,$_{{{low}}}^{{{high}}}$"
