"""The name, colour, marker and dashes of each curve: the same throughout a report."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, cycle
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from lindley.store import Run

BASELINE_METHOD = "uniform"
LABEL_AWARE_MARK = "†"

# Okabe and Ito's palette without its yellow, then three of Paul Tol's muted colours.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#999933", "#882255"),
)
_BASELINE_COLOUR = "#6b6b6b"
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", "p", ">", "*", "d", "h", "H")
_DASHES = ((), (4.0, 1.6), (1.0, 1.4), (5.0, 1.4, 1.0, 1.4), (8.0, 2.0), (2.0, 3.0))
_RAMPS = ("Blues", "Oranges", "Greens", "Purples", "Greys")
_MOST_LAYERS_WITHOUT_RAMP = 4
_PREFIX = re.compile(r"^(hf|vectors):(.*[/\\](?=[^@+]))?|^.*[/\\](?=.*\.np[yz]$)")
# A fixed order gives a method the same look in every report, and the usual ones the best colours.
_METHODS = (
    *(BASELINE_METHOD, "variance", "lift", "bald", "csd"),
    *("entropy", "epig", "batchbald", "powerbald", "batchcsd"),
)


class CurveKey(NamedTuple):
    """What one curve of a `probe` run stands for."""

    representation: str
    agent: str


@dataclass(frozen=True)
class Look:
    """How a curve is shown.

    Attributes:
        name: What it is called in a sentence.
        brief: What it is called in a legend or a table, under a note that names `model`.
        colour: Never the only thing that tells two curves apart.
        marker: One of matplotlib's.
        dashes: Lengths of ink and gap in line widths; empty for a solid line.
        model: The model whose name `brief` leaves out.
    """

    name: str
    brief: str
    colour: str = "#222222"
    marker: str = "o"
    dashes: tuple[float, ...] = ()
    model: str | None = None


def probe_looks(runs: Sequence[Run]) -> dict[CurveKey, Look]:
    """A colour for each representation, dashes for each agent, and a marker for each curve."""
    rows = (row for run in runs for row in run.tables["bands"]["representation", "agent"].rows())
    curves = list(map(CurveKey._make, dict.fromkeys(rows)))
    representations = list(dict.fromkeys(curve.representation for curve in curves))
    dashes = dict(zip(dict.fromkeys(curve.agent for curve in curves), cycle(_DASHES)))
    markers = dict(zip(curves, cycle(_MARKERS)))
    names = short_names(representations)
    sweeps = sweeps_of(runs)
    colours = _colours(representations, sweeps)
    layers = next(iter(sweeps.values())) if len(sweeps) == 1 else {}
    model = short_names(sweeps)[next(iter(sweeps))] if layers else None

    def look(representation: str, agent: str) -> Look:
        suffix = f" ({agent})" if len(dashes) > 1 else ""
        is_layer = representation in layers
        brief = f"layer {layers[representation]}" if is_layer else names[representation]
        return Look(
            names[representation] + suffix,
            brief + suffix,
            colours[representation],
            markers[CurveKey(representation, agent)],
            dashes[agent],
            model if is_layer else None,
        )

    return {curve: look(*curve) for curve in curves}


def method_looks(runs: Sequence[Run]) -> dict[str, Look]:
    """A colour and a marker for each method in `runs`; those that read labels are dashed."""
    methods = dict.fromkeys(method for run in runs for method in run.settings["methods"])
    label_aware = {method for run in runs for method in run.summary["label_aware"]}
    order = dict.fromkeys([*_METHODS, *methods])
    colours = dict(zip(order, chain([_BASELINE_COLOUR], cycle(_COLOURS)), strict=False))
    markers = dict(zip(order, cycle(_MARKERS)))
    return {
        method: Look(
            method,
            method + LABEL_AWARE_MARK * (method in label_aware),
            colours[method],
            markers[method],
            _DASHES[method in label_aware],
        )
        for method in methods
    }


def forecast_looks(runs: Sequence[Run]) -> dict[str, Look]:
    """A colour and a marker for each representation in `runs`."""
    return plain_looks(name for run in runs for name in run.settings["representations"])


def plain_looks(representations: Iterable[str]) -> dict[str, Look]:
    """A colour and a marker for each representation or model."""
    names = short_names(representations)
    colours = _colours(list(names), {})
    return {
        name: Look(short, short, colours[name], marker)
        for (name, short), marker in zip(names.items(), cycle(_MARKERS))
    }


def legend_note(looks: Iterable[Look]) -> str:
    """What a reader needs to understand the brief names of `looks`."""
    for look in looks:
        if look.model is not None:
            return f"Layers of {look.model}"
        if look.brief == look.name + LABEL_AWARE_MARK:
            return f"{LABEL_AWARE_MARK} With every label in the pool"
    return ""


def sweeps_of(runs: Sequence[Run]) -> dict[str, dict[str, int]]:
    """For each model with several layers in `runs`: the layer of each representation, rising."""
    layers: dict[str, dict[str, int]] = defaultdict(dict)
    for run in runs:
        table = run.tables["representations"].select("representation", "model", "layer")
        for representation, model, layer in table.drop_nulls().sort("layer").rows():
            layers[model][representation] = layer
    return {
        model: dict(sorted(found.items(), key=lambda each: each[1]))
        for model, found in layers.items()
        if len(found) > 1 and len(set(found.values())) == len(found)
    }


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Each name without its `hf:`, owner and folders, unless another would then look the same."""
    short = {name: _PREFIX.sub("", name, count=1) for name in names}
    uses = Counter([*short.values(), *(name for name, each in short.items() if each != name)])
    return {name: each if each and uses[each] == 1 else name for name, each in short.items()}


def _colours(
    representations: Sequence[str], sweeps: Mapping[str, Mapping[str, int]]
) -> dict[str, str]:
    """Long sweeps run along a ramp, so that neighbouring layers look alike."""
    long = [layers for layers in sweeps.values() if len(layers) > _MOST_LAYERS_WITHOUT_RAMP]
    ramps = [("viridis", 0.0, 0.88)] if len(long) == 1 else [(name, 0.4, 1.0) for name in _RAMPS]
    colours = {"random": _BASELINE_COLOUR}
    for layers, (ramp, start, stop) in zip(long, cycle(ramps)):
        shades = colormaps[ramp](np.linspace(start, stop, len(layers)))
        colours.update(zip(layers, map(to_hex, shades), strict=True))
    # The palette's blues and greens would pass for layers.
    palette = ("#d55e00", "#cc79a7", "#000000", "#e69f00", "#882255") if long else _COLOURS
    others = [name for name in representations if name not in colours]
    return colours | dict(zip(others, cycle(palette)))
