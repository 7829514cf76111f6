"""The files of a report, and the figures among them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from lindley.core.errors import InputError
from lindley.core.files import StrPath
from lindley.reporting._ablation import ablation_plate
from lindley.reporting._canvas import figure_bytes
from lindley.reporting._figure import draw_plates
from lindley.reporting._latex import render_latex
from lindley.reporting._layers import draw_heat_maps, sweeps_in
from lindley.reporting._overview import Overview
from lindley.reporting._page import render_page
from lindley.reporting._transfer import draw_matrices
from lindley.store import Run, replace_files, whole_file

# The name of each kind's files. A plain `ablation.pdf` could well be the user's own.
_KINDS = {
    "curves": "curves",
    "profile": "layer-profile",
    "layers": "layers",
    "ablation": "layer-ablation",
    "transfer": "transfer",
}


def draw_figure(runs: Sequence[Run], measure: str | None = None, kind: str = "curves") -> Figure:
    """One of the figures that a report saves, or the same of another measure."""
    if kind not in (kinds := _figures(Overview(runs), measure)):
        raise InputError(f"These results have no figure {kind!r}. Choose from: {', '.join(kinds)}.")
    if measure not in (None, "bayesian_mi") and kind not in ("curves", "profile"):
        raise InputError(f"The figure {kind!r} has its own measures; leave out {measure!r}.")
    return kinds[kind]()


def write_report(runs: Sequence[Run], folder: StrPath) -> list[Path]:
    """Write the report of `runs`, and return its files, the page first.

    They are `report.html`, `table.tex`, `curves.png` and `curves.pdf`; and where they apply,
    the other kinds of figure as PNG and PDF. The same runs give the same bytes.
    """
    folder = Path(folder)
    contents = report_files(runs, folder)
    replace_files(folder, contents)
    return [folder / name for name, content in contents.items() if content is not None]


def report_files(runs: Sequence[Run], folder: Path) -> dict[str, bytes | None]:
    """The content of each file of the report; None for one that must go from `folder`."""
    contents: dict[str, bytes | None] = {
        "report.html": render_page(runs).encode(),
        "table.tex": render_latex(runs).encode(),
    }
    figures = {_KINDS[kind]: draw() for kind, draw in _figures(Overview(runs)).items()}
    if whole_file(folder, "report.html").exists():
        # An earlier report's figures would pass for this one's.
        gone = [name for name in _KINDS.values() if name not in figures]
        contents |= {f"{name}.{kind}": None for name in gone for kind in ("png", "pdf")}
    for name, figure in figures.items():
        contents[f"{name}.png"] = figure_bytes(figure, "png")
        figure.set_layout_engine("none")  # It is laid out now, and doing so again is slow.
        contents[f"{name}.pdf"] = figure_bytes(figure, "pdf")
    return contents


def _figures(overview: Overview, measure: str | None = None) -> dict[str, Callable[[], Figure]]:
    """What draws each kind of figure that these runs have."""
    figures = {"curves": lambda: draw_plates(overview.plates(measure))}
    if sweeps := [sweep for view in overview.probes for sweep in sweeps_in(view)]:
        figures["profile"] = lambda: draw_plates([overview.layer_plate(measure or "bayesian_mi")])
        figures["layers"] = lambda: draw_heat_maps(sweeps)
    if overview.ablations:
        figures["ablation"] = lambda: draw_plates([ablation_plate(overview.ablations)])
    if overview.matrices:
        figures["transfer"] = lambda: draw_matrices(overview.matrices)
    return figures
