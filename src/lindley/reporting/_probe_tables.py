"""The tables of a `probe` run."""

from itertools import combinations, groupby

from lindley.reporting._looks import CurveKey
from lindley.reporting._probe import ProbeView
from lindley.reporting._table import Cell, Row, Table, name_cell, shade
from lindley.reporting._wording import MISSING, gap, number, size_range

_MOST_PAIRS = 120
_BOUNDS = {None: "", "lower": "≥ ", "upper": "≤ "}


def leads_table(view: ProbeView) -> Table:
    """Each curve that leads clearly somewhere, and at which sizes; then where none does."""
    stretches: dict[CurveKey | None, list[str]] = {}
    for leader, group in groupby(view.sizes, view.clear_leader):
        sizes = list(group)
        ends = dict.fromkeys(f"{n:,}" for n in (sizes[0], sizes[-1]))
        stretches.setdefault(leader, []).append(" to ".join(ends))
    rows = [
        [
            name_cell(view.looks[leader]) if leader else Cell("No clear difference at the top"),
            Cell("; ".join(stretches[leader])),
        ]
        for leader in sorted(stretches, key=lambda leader: leader is None)
    ]
    return Table([Cell("Leader"), Cell("With so many labels")], rows, n_names=2)


def crossings_table(view: ProbeView) -> Table:
    """Where one curve that was clearly behind another gets clearly ahead of it."""
    rows = [
        [
            Cell(size_range(row["n_before"], row["n_after"])),
            name_cell(view.looks[view.curve_of(row)]),
            name_cell(view.looks[CurveKey(row["other_representation"], row["other_agent"])]),
        ]
        for row in view.run.tables["crossings"].sort("n_after", "n_before").to_dicts()
    ]
    return Table([Cell("Somewhere from"), Cell("This one"), Cell("Overtakes")], rows, n_names=3)


def rivals_table(view: ProbeView) -> Table:
    """Every other curve minus the one that ends highest."""
    best = view.ranking[0]
    table = _differences(view, [(curve, best) for curve in view.looks if curve != best])
    header, *rows = ([name, *values] for name, _, *values in (table.header, *table.rows))
    return Table(header, rows)


def pairs_table(view: ProbeView) -> Table | None:
    """The difference of every pair of curves, unless that would swamp the page."""
    pairs = list(combinations(view.ranking, 2))
    return _differences(view, pairs) if len(pairs) <= _MOST_PAIRS else None


def lengths_table(view: ProbeView) -> Table:
    """Description lengths and the sizes at which something happens. A density has no lengths."""
    epsilon = view.run.settings["epsilon"]
    at_epsilon = "" if epsilon is None else f"ε = {epsilon * view.scale:.3g}"
    columns = {
        "mdl": Cell("MDL", note=f"{view.unit}, N = {view.sizes[-1]:,}"),
        "marginal_mdl": Cell("MDL", note="without inputs"),
        "sdl": Cell("SDL", note=f"{view.unit}, {at_epsilon}"),
        "sample_complexity": Cell("Sample complexity", note=f"labels, {at_epsilon}"),
        "turns_positive": Cell("Turns positive", note="labels"),
    }
    table = view.run.tables["lengths"]
    found = table.rows_by_key([*CurveKey._fields, "measure"], named=True, unique=True)
    measures = [measure for measure in columns if measure in table["measure"]]

    def cell(curve: CurveKey, measure: str) -> Cell:
        if (row := found.get((*curve, measure))) is None or row["value"] is None:
            return Cell(MISSING)
        is_length = measure.endswith("dl")
        decimals = int(is_length and abs(row["value"]) < 100)

        def text(value: float) -> str:
            return number(value * view.scale if is_length else value, decimals)

        if row["low"] is not None and row["high"] is None:
            # The interval runs beyond the data, so only its lower end can tell anything.
            is_vacuous = row["low"] <= (0 if is_length else 1)
            return Cell(MISSING if is_vacuous else f"≥ {text(row['low'])}", hint="no upper bound")
        if row["low"] in (None, row["high"]):
            return Cell(_BOUNDS[row["bound"]] + text(row["value"]))
        if not is_length and row["low"] <= 1:
            return Cell(f"≤ {text(row['high'])}", hint="no lower bound")
        return Cell(text(row["value"]), (text(row["low"]), text(row["high"])))

    rows = [
        [name_cell(look), *(cell(curve, measure) for measure in measures)]
        for curve, look in view.looks.items()
    ]
    caption = (
        "Description lengths, and the training sizes at which the loss falls to ε and Bayesian MI "
        "turns positive, with 95% intervals. Where the sizes that were measured bound a value on "
        "one side only, ≥ or ≤ gives that end, and a dash means that they set no bound. The "
        "intervals of MDL take the training set as given."
    )
    header = [Cell(""), *map(columns.__getitem__, measures)]
    return Table(header, rows if view.label_type.is_discrete else [], caption=caption)


def _differences(view: ProbeView, pairs: list[tuple[CurveKey, CurveKey]]) -> Table:
    found = [[view.difference(*pair, n) for n in view.sizes] for pair in pairs]
    shade_of = shade(row["value"] for rows in found for row in rows)

    def cell(row: Row) -> Cell:
        text = gap(row["value"], signed=True)
        hint = f"95% interval: {gap(row['low'])} to {gap(row['high'])}"
        if row["clear"]:
            return Cell(text, hint=hint, shade=shade_of(row["value"]))
        return Cell(f"({text})", hint=f"No clear difference. {hint}")

    rows = [
        [*(name_cell(view.looks[curve]) for curve in pair), *map(cell, rows)]
        for pair, rows in zip(pairs, found, strict=True)
    ]
    header = [Cell("Training labels:"), Cell("minus"), *(Cell(f"{n:,}") for n in view.sizes)]
    return Table(header, rows, n_names=2)
