"""The files of a report."""

from collections.abc import Sequence
from pathlib import Path

from lindley.core.files import StrPath
from lindley.reporting._canvas import figure_bytes
from lindley.reporting._figure import draw_overview
from lindley.reporting._latex import latex_of
from lindley.reporting._layers import draw_heat_maps, sweeps_in
from lindley.reporting._overview import Overview
from lindley.reporting._page import page_of
from lindley.reporting._transfer import draw_matrices
from lindley.store import Run, replace_files, whole_file


def write_report(runs: Sequence[Run], folder: StrPath) -> list[Path]:
    """Write the report of `runs`, and return its files, the page first.

    They are `report.html`, `table.tex`, `curves.png` and `curves.pdf`; and where they apply,
    `layers` and `transfer` as PNG and PDF. The same runs give the same bytes.
    """
    folder = Path(folder)
    contents = report_files(runs, folder)
    replace_files(folder, contents)
    return [folder / name for name, content in contents.items() if content is not None]


def report_files(runs: Sequence[Run], folder: Path) -> dict[str, bytes | None]:
    """The content of each file of the report; None for one that must go from `folder`."""
    overview = Overview.of(runs)
    contents: dict[str, bytes | None] = {
        "report.html": page_of(overview).encode(),
        "table.tex": latex_of(overview).encode(),
    }
    figures = {"curves": draw_overview(overview)}
    if sweeps := [sweep for view in overview.probes for sweep in sweeps_in(view)]:
        figures["layers"] = draw_heat_maps(sweeps)
    if overview.matrices:
        figures["transfer"] = draw_matrices(overview.matrices)
    if whole_file(folder, "report.html").exists():
        # An earlier report's heat maps would pass for this one's.
        gone = [name for name in ("layers", "transfer") if name not in figures]
        contents |= {f"{name}.{kind}": None for name in gone for kind in ("png", "pdf")}
    for name, figure in figures.items():
        contents[f"{name}.png"] = figure_bytes(figure, "png")
        figure.set_layout_engine("none")  # It is laid out now, and doing so again is slow.
        contents[f"{name}.pdf"] = figure_bytes(figure, "pdf")
    return contents
