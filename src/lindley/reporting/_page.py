"""HTML that needs nothing else: no script, no link and no font from elsewhere."""

import base64
import io
from collections.abc import Sequence
from functools import cache

import jinja2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray
from PIL import Image

from lindley.core.text import visible
from lindley.core.version import __version__
from lindley.reporting import _ablation, _classes, _probe_tables, _wording
from lindley.reporting._canvas import figure_bytes, house_style
from lindley.reporting._chart import Chart, draw_chart
from lindley.reporting._findings import finding
from lindley.reporting._layers import Sweep, draw_heat_maps, sweeps_in
from lindley.reporting._looks import legend_note
from lindley.reporting._overview import Overview
from lindley.store import Run


def render_page(runs: Sequence[Run]) -> str:
    """The content of `report.html`: all about one run, or several side by side."""
    overview = Overview(runs)
    first, *others = overview.views
    return render_template("merged" if others else first.run.command, overview=overview, view=first)


def notebook_html(*runs: Run) -> str:
    """A fragment for a notebook cell: the finding, the warnings, the curves and their table."""
    overview = Overview(runs)
    return render_template("notebook", overview=overview, view=overview.views[0])


def render_template(name: str, **values: object) -> str:
    """The template of that name, filled in."""
    return visible(_templates().get_template(f"{name}.html").render(values))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("lindley.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        ablation=_ablation,
        classes=_classes,
        finding=finding,
        legend_note=legend_note,
        sweeps_in=sweeps_in,
        tables=_probe_tables,
        version=__version__,
        wording=_wording,
    )
    templates.filters.update(
        chart_uri=_chart_uri, heat_map_uri=_heat_map_uri, outline=_outline, picture_uri=_picture_uri
    )
    return templates


@house_style()
def _chart_uri(chart: Chart, n_columns: int) -> str:
    """One panel, small enough to read on a phone. Its title and legend are the page's own text."""
    width, height = (3.9, 2.7) if n_columns <= 2 else (2.9, 2.15)
    # Fixed margins line the panels up, and take half the time of a layout engine.
    left, bottom = 0.6 / width, 0.4 / height
    figure = Figure((width, height))
    draw_chart(figure.add_axes((left, bottom, 0.97 - left, 0.98 - bottom)), chart)
    return _uri(figure_bytes(figure, "svg"), "svg+xml")


def _heat_map_uri(sweep: Sweep) -> str:
    return _uri(figure_bytes(draw_heat_maps([sweep], titled=False), "svg"), "svg+xml")


def _picture_uri(pixels: NDArray[np.uint8]) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "png")
    return _uri(buffer.getvalue(), "png")


def _uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


@cache
def _outline(marker: str) -> str:
    """The points of an SVG polygon with the shape of `marker`, about 8 wide."""
    style = MarkerStyle(marker)
    size = 11 if marker == "*" else 7.5
    # Curves are flattened to whole units, so the shape is enlarged for that.
    (corners,) = style.get_path().to_polygons(style.get_transform() + Affine2D().scale(40))
    return " ".join(f"{x:.1f},{-y:.1f}" for x, y in np.asarray(corners) * size / 40)
