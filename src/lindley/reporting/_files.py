"""The files of a report, and the figures among them."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from matplotlib.figure import Figure

from lindley.core.errors import InputError, unknown_name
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
    overview = Overview(runs)
    if kind not in _KINDS:
        raise unknown_name("kind of figure", kind, _KINDS)
    if kind not in (kinds := _kinds(overview)):
        raise InputError(f"These results have no figure {kind!r}. Choose from: {', '.join(kinds)}.")
    if measure not in (None, "bayesian_mi") and kind not in ("curves", "profile"):
        raise InputError(f"The figure {kind!r} has its own measures; leave out {measure!r}.")
    return _draw(overview, kind, measure)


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
    overview = Overview(runs)
    contents: dict[str, bytes | None] = {
        "report.html": render_page(runs).encode(),
        "table.tex": render_latex(runs).encode(),
    }
    figures = {_KINDS[kind]: _draw(overview, kind, None) for kind in _kinds(overview)}
    if whole_file(folder, "report.html").exists():
        # An earlier report's figures would pass for this one's.
        gone = [name for name in _KINDS.values() if name not in figures]
        contents |= {f"{name}.{kind}": None for name in gone for kind in ("png", "pdf")}
    for name, figure in figures.items():
        contents[f"{name}.png"] = figure_bytes(figure, "png")
        figure.set_layout_engine("none")  # It is laid out now, and doing so again is slow.
        contents[f"{name}.pdf"] = figure_bytes(figure, "pdf")
    return contents


def _kinds(overview: Overview) -> list[str]:
    has_sweeps = any(map(sweeps_in, overview.probes))
    apply = (True, has_sweeps, has_sweeps, overview.ablations, overview.matrices)
    return list(compress(_KINDS, apply))


def _draw(overview: Overview, kind: str, measure: str | None) -> Figure:
    match kind:
        case "profile":
            return draw_plates([overview.layer_plate(measure or "bayesian_mi")])
        case "layers":
            return draw_heat_maps([sweep for view in overview.probes for sweep in sweeps_in(view)])
        case "ablation":
            return draw_plates([ablation_plate(overview.ablations)])
        case "transfer":
            return draw_matrices(overview.matrices)
    return draw_plates(overview.plates(measure))
