"""The results as LaTeX tables."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from lindley.core.text import visible
from lindley.reporting._ablation import ablation_table
from lindley.reporting._looks import LABEL_AWARE_MARK
from lindley.reporting._overview import Overview
from lindley.reporting._probe import ProbeView
from lindley.reporting._probe_tables import lengths_table
from lindley.reporting._table import Cell, Table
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
        "’": "'",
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
    """The content of `table.tex`: a `table*` for each caption, with a block for each run."""
    overview = Overview(runs)
    views, others = (
        overview.views,
        [each for each in overview.views if not isinstance(each, ProbeView)],
    )
    kinds = {
        "transfer": [(each.title, table) for each in overview.matrices for table in each.tables],
        "curves": [(view.title, view.summary_table()) for view in views],
        "lengths": [(view.title, lengths_table(view)) for view in overview.probes],
        "ablation": [(view.title, ablation_table(view)) for view in overview.ablations],
        "targets": [(view.title, view.targets_table()) for view in others],
    }
    floats = [
        _float(page, f"tab:{kind}-{place}" if place > 1 else f"tab:{kind}")
        for kind, blocks in kinds.items()
        for place, page in enumerate(_pages(blocks), start=1)
    ]
    return "\n".join([_PREAMBLE, *floats])


def escape(text: str) -> str:
    """`text` as LaTeX that prints it."""
    printable = "".join(
        character if character.isprintable() else " " for character in visible(text)
    )
    return re.sub(r"([-',])(?=\1)", "\\1\0", printable).translate(_ESCAPES).replace("\0", "{}")


def _pages(blocks: Sequence[_Block]) -> list[list[_Block]]:
    """The blocks of each float. They share a caption, and fit on a page."""
    by_caption: dict[str, list[list[_Block]]] = {}
    for title, table in blocks:
        if table.rows:
            pages = by_caption.setdefault(table.caption, [])
            if not pages or _n_lines([*pages[-1], (title, table)]) > _LINES_ON_PAGE:
                pages.append([])
            pages[-1].append((title, table))
    return [page for pages in by_caption.values() for page in pages]


def _n_lines(blocks: Sequence[_Block]) -> int:
    return sum(len(table.rows) + 3 for _, table in blocks)


def _float(blocks: Sequence[_Block], label: str) -> str:
    first = blocks[0][1]
    n_columns = max(len(table.header) for _, table in blocks)

    def line(texts: Sequence[str]) -> str:
        name, *others = texts
        return " & ".join([name, *[""] * (n_columns - len(texts)), *others]) + r" \\"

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
            rf"\begin{{tabular}}{{{('l' * first.n_names).ljust(n_columns, 'r')}}}",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{escape(first.caption)}}}",
            rf"\label{{{label}}}",
            "\\end{table*}\n",
        ]
    )


def _heading(cell: Cell) -> str:
    if not cell.note:
        return escape(cell.text)
    return rf"\shortstack[r]{{{escape(cell.text)}\strut\\\scriptsize {escape(cell.note)}\strut}}"


def _entry(cell: Cell) -> str:
    if cell.look is not None and cell.look.model is not None:
        return escape(cell.look.name)
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.strong else escape(cell.text)
    if cell.ends is None:
        return text
    low, high = (rf"\mbox{{\tiny {escape(end)}}}" for end in cell.ends)
    return rf"{text}\,$_{{{low}}}^{{{high}}}$"
