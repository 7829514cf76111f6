"""What a run found, in a plain sentence or two that claim no more than the intervals allow."""

import math

from lindley.reporting._ablation import ablation_sentences
from lindley.reporting._classes import imbalance
from lindley.reporting._forecast import ForecastView
from lindley.reporting._layers import sweeps_in
from lindley.reporting._looks import CurveKey
from lindley.reporting._probe import ProbeView
from lindley.reporting._ranking import ranking_sentences
from lindley.reporting._simulation import SimulationView
from lindley.reporting._table import Row
from lindley.reporting._wording import amount, counted, gap, listed, number, ranges, size_range

_FEWEST_TEST_GROUPS = 40
_USUAL_BUDGET = 100
_SHORTEST_LEAD = 0.1  # As a share of the sizes.


def finding(view: ProbeView | SimulationView | ForecastView) -> str:
    """The finding of any kind of run."""
    if isinstance(view, ProbeView):
        sentences = [
            *_of_priors(view),
            *_of_probe(view),
            view.caveat,
            *ranking_sentences(view),
            imbalance(view, view.ranking[0]),
            *ablation_sentences(view),
        ]
    else:
        sentences = view.sentences()
    n_groups = view.run.data.get("n_test_groups", math.inf)
    if n_groups < _FEWEST_TEST_GROUPS:
        size = counted(n_groups, view.run.data["group_name"].removesuffix("s"))
        sentences.append(f"A test set of {size} is too small for more than a rough result.")
    return " ".join(filter(None, sentences))


def _of_probe(view: ProbeView) -> list[str]:
    n, (best, *others) = view.sizes[-1], view.ranking
    look, top = view.looks[best], view.at(best)
    name = f"{look.brief} of {look.model}" if look.model else look.name
    pool = " and the unlabelled training inputs" if view.run.settings.get("pool") else ""
    opening, bits = f"With {counted(n, 'label')}{pool},", amount(top, view.unit)
    is_ahead, has_ceiling = view.clear_leader(n) == best, math.isfinite(view.ceiling)
    comparison = [_lead(view) if is_ahead else _tie(view), _earlier_lead(view)] if others else []
    caveat = "" if view.covers_training_set else "Other training data could give another result."
    verb = "has the highest mean:" if others else "yields"
    if view.has_label_shift and has_ceiling:
        # The loss does not depend on the baseline, which the shift misleads.
        loss = amount(view.at(best, "conditional_entropy"), view.unit)
        verb = "has the lowest mean loss:" if others else "has a loss of"
        against = f"against {number(view.ceiling)} from the test labels’ frequencies alone"
        return [f"{opening} {name} {verb} {loss}, {against}.", *comparison, _shift(view), caveat]
    if top["low"] is None or not math.isfinite(top["low"]):
        return [f"{opening} {name} {verb} {bits}."]
    if top["low"] <= 0:
        verb = "does worse than" if top["high"] < 0 else "does not clearly beat"
        subject = f"even the best, {name}," if others else name
        return [
            f"{opening} {subject} {verb} guessing from the labels’ frequencies: {bits}.",
            caveat,
        ]
    if is_ahead and view.covers_training_set:
        verb = "yields the most:"
    if has_ceiling:
        whole = (
            "out of a possible" if top["value"] <= view.ceiling else "where the labels’ entropy is"
        )
        bits += f" {whole} {number(view.ceiling)}"
    else:
        bits += f", with {view.quality.phrase(view.at(best, view.quality.column)['value'])}"
    shift = (
        "The labels are distributed otherwise in the test than in training, so not all of those "
        "bits are due to the inputs."
    )
    return [f"{opening} {name} {verb} {bits}.", shift * view.has_label_shift, *comparison, caveat]


def _of_priors(view: ProbeView) -> list[str]:
    """What each prior adds to the first representation, near a usual budget.

    A prior is worth most while labels are few, so if none adds clearly there, a smaller size is
    quoted at which one does.
    """
    if (table := view.run.tables.get("priors")) is None:
        return []
    alone = view.curve_of(table.row(0, named=True))
    table = table.filter(**alone._asdict())
    usual = min(view.sizes, key=lambda n: abs(math.log((n or 0.5) / _USUAL_BUDGET)))
    n = max(
        (n for n, low in table["n", "low"].rows() if n <= usual and (low or 0) > 0), default=usual
    )
    rows = table.filter(n=n).sort("value", descending=True)
    curves = [CurveKey(f"{alone.representation} + {prior}", alone.agent) for prior in rows["prior"]]
    clauses = [
        _worth(row, view.difference(curve, alone, n), view.unit)
        for row, curve in zip(rows.to_dicts(), curves, strict=True)
    ]
    owner = f" of {view.looks[alone].brief}" * (len(view.looks) > len(rows) + 1)
    sentences = [f"At {counted(n, 'label')}{owner}, {'; '.join(clauses)}."]
    if len(curves) > 1:
        (best, second, *_), lead = rows["prior"], view.difference(curves[0], curves[1], n)
        verdict = "is better there" if lead["clear"] else "is not clearly better there"
        sentences.append(f"The prior {best} {verdict} than {second}: {amount(lead, view.unit)}.")
    return sentences


def _worth(row: Row, gain: Row, unit: str) -> str:
    name = "knowing the class names" if row["prior"] == "class names" else row["prior"]
    if not gain["clear"]:
        return f"{name} makes no clear difference: {amount(gain, unit)}"
    clause = f"{name} adds {amount(gain, unit)}"
    if not row["labels"]:
        return clause
    if row["bound"]:
        return f"{clause}, more than all {row['labels']:,.0f} further labels do"
    rounded = int(float(f"{row['labels']:.2g}"))
    return f"{clause}, as much as about {counted(rounded, 'more label')}"


def _shift(view: ProbeView) -> str:
    information = number(view.at(view.ranking[0])["value"])
    return (
        f"Do not credit the inputs with its Bayesian MI of {information} {view.unit}: the labels’ "
        "frequencies differ between training and test, and that shift alone adds "
        f"{number(view.baseline_excess)} {view.unit} to the baseline."
    )


def _lead(view: ProbeView) -> str:
    best, second = view.ranking[:2]
    margin = gap(view.difference(best, second)["value"])
    ahead = f"is {margin} {view.unit} ahead of {view.looks[second].brief}"
    if not view.covers_training_set:
        return f"With these training data it {ahead}."
    since = view.leads[-1]["n_from"]
    if since == view.sizes[-1]:
        return f"It {ahead}."
    extent = "at every size" if since == view.sizes[0] else f"from {counted(since, 'label')} on"
    return f"It {ahead}, and leads clearly {extent}."


def _tie(view: ProbeView) -> str:
    best, *others = view.ranking
    behind = {other for other in others if view.difference(best, other)["clear"]}
    ahead = f", but it is ahead of {listed(_names(view, behind))}" if behind else ""
    tied = listed(_names(view, set(others) - behind), "or")
    return f"There is no clear difference from {tied}{ahead}."


def _names(view: ProbeView, curves: set[CurveKey]) -> list[str]:
    """What to call `curves` in a sentence: the layers of one model are named together."""
    sweeps = sweeps_in(view)
    alone = curves.difference(*(sweep.curves.values() for sweep in sweeps))
    names = [look.brief for curve, look in view.looks.items() if curve in alone]
    for sweep in sweeps:
        if layers := [layer for layer, curve in sweep.curves.items() if curve in curves]:
            owner = f" of {sweep.name}" if len(sweeps) > 1 else ""
            names.append(f"{'layers' if len(layers) > 1 else 'layer'} {ranges(layers)}{owner}")
    return names


def _earlier_lead(view: ProbeView) -> str:
    """The last clear lead of another curve than the one that ends highest."""

    def is_lasting(lead: Row) -> bool:
        # Among many sizes, a few look clear by chance.
        n_sizes = sum(lead["n_from"] <= n <= lead["n_to"] for n in view.sizes)
        return bool(lead["clear"] and n_sizes > _SHORTEST_LEAD * len(view.sizes))

    earlier = [
        lead for lead in view.leads if is_lasting(lead) and view.curve_of(lead) != view.ranking[0]
    ]
    # With few labels, a lead in one ordering is mostly the luck of that ordering.
    if not earlier or view.has_one_ordering:
        return ""
    sizes = size_range(earlier[-1]["n_from"], earlier[-1]["n_to"])
    return f"With {sizes}, {view.looks[view.curve_of(earlier[-1])].brief} leads instead."
