"""What a model holds, beside what it uses: the charts, table and finding of `probe --ablate`."""

from collections.abc import Mapping, Sequence

import polars as pl

from lindley.reporting._chart import LAYER, Chart, Plate, Trace, wrapped
from lindley.reporting._layers import layer_chart
from lindley.reporting._looks import CurveKey, Look, plain_looks, short_names
from lindley.reporting._probe import ProbeView
from lindley.reporting._table import Cell, Row, Table, ends_of
from lindley.reporting._wording import amount, number, ranges

_USED = "readable and used"
_UNUSED = "readable, with no sign of use"
_UNREAD = "not clearly readable"
_DECIMALS = 3


def ablation_plate(views: Sequence[ProbeView]) -> Plate:
    """For each view, the bits that can be read, above those that the model loses."""
    looks = plain_looks(model for view in views for model in _by_model(view))
    columns = [_charts(view, looks) for view in views]
    rows = zip(*(wrapped(charts) for charts in zip(*columns, strict=True)), strict=True)
    return Plate([row for pair in rows for row in pair], list(looks.values()))


def ablation_table(view: ProbeView) -> Table:
    """The rise in the model's loss at each layer, and the verdict."""
    header = ["", "Verdict", "Loss intact", "Rise when erased", "With controls", "Excess"]
    rows = [
        [
            Cell(view.looks[_curve(view, row)].name),
            Cell(_verdict(view, row)),
            *(Cell(number(row[name], _DECIMALS)) for name in ("intact", "loss", "control")),
            Cell(number(row["value"], _DECIMALS), ends_of(row, _DECIMALS)),
        ]
        for rows in _by_model(view).values()
        for row in rows
    ]
    caption = (
        f"The model’s own loss in {view.unit} a token, and its rise when the labels are linearly "
        "erased from one layer. Controls erase shuffled labels, and change the states as much. "
        "The excess has a 95% interval over texts and controls. Each layer is judged by itself."
    )
    return Table(list(map(Cell, header)), rows, n_names=2, caption=caption)


def ablation_sentences(view: ProbeView) -> list[str]:
    """At which layers the labels are readable, and at which of those they are used."""
    sentences, models = [], _by_model(view)
    for model, name in short_names(models).items():
        subject = f"In {name}, the labels are"
        for verdict in (_USED, _UNUSED, _UNREAD):
            if rows := [row for row in models[model] if _verdict(view, row) == verdict]:
                place = f"layer{'s' * (len(rows) > 1)} {ranges([row['layer'] for row in rows])}"
                cost = _cost(rows, view.unit) if verdict == _USED else ""
                comma = "," if verdict == _UNUSED else ""
                sentences.append(f"{subject} {verdict}{comma} at {place}{cost}.")
                subject = "They are"
    caveat = (
        "The erasure is linear and of one layer at a time: it may take more than the labels, and "
        "the model may recover them from what is left."
    )
    return [*sentences, caveat] if sentences else []


def _cost(rows: Sequence[Row], unit: str) -> str:
    most = max(rows, key=lambda row: row["value"])
    cost, where = amount(most, f"{unit} a token"), f" at layer {most['layer']}" * (len(rows) > 1)
    return f": erasing them{where} costs the model {cost} more than the controls do"


def _verdict(view: ProbeView, row: Row) -> str:
    read = view.at(_curve(view, row))["low"]
    # A shift in the labels' frequencies yields bits that are not due to the inputs.
    unearned = max(view.baseline_excess, 0) if view.has_label_shift else 0
    if read is None or not read > unearned:
        return _UNREAD
    return _USED if row["low"] is not None and row["low"] > 0 else _UNUSED


def _charts(view: ProbeView, looks: Mapping[str, Look]) -> tuple[Chart, Chart]:
    models = {looks[model]: rows for model, rows in _by_model(view).items()}
    curves = {
        look: {row["layer"]: _curve(view, row) for row in rows} for look, rows in models.items()
    }
    traces = [Trace(look, {row["layer"]: row for row in rows}) for look, rows in models.items()]
    title, label = "Cost of erasing the labels", f"Excess loss ({view.unit} a token)"
    return layer_chart(view, curves), Chart(title, label, traces, LAYER, logarithmic=False)


def _by_model(view: ProbeView) -> dict[str, list[Row]]:
    """The rows of `ablation.csv` in the report's unit, by rising layer; none if it has none."""
    if "ablation" not in view.run.tables:
        return {}
    models = dict(view.run.tables["representations"].select("representation", "model").rows())
    table = view.run.tables["ablation"].rename({"excess": "value"}).sort("layer")
    losses = pl.col("intact", "loss", "control", "value", "low", "high")
    found: dict[str, list[Row]] = {}
    for row in table.with_columns(losses * view.scale).to_dicts():
        found.setdefault(models[row["representation"]] or row["representation"], []).append(row)
    return found


def _curve(view: ProbeView, row: Row) -> CurveKey:
    """The run's first agent decides what is readable."""
    return CurveKey(row["representation"], view.run.settings["agents"][0])
