"""What a run found, in a plain sentence or two that claim no more than the intervals allow."""

import math

import polars as pl

from lindley.reporting._ablation import ablation_sentences
from lindley.reporting._classes import imbalance
from lindley.reporting._forecast import ForecastView
from lindley.reporting._layers import sweeps_in
from lindley.reporting._looks import BASELINE_METHOD, CurveKey
from lindley.reporting._probe import ProbeView, Row
from lindley.reporting._ranking import ranking_sentences
from lindley.reporting._simulation import SimulationView
from lindley.reporting._view import ranked
from lindley.reporting._wording import (
    counted,
    exact_percent,
    gap,
    listed,
    number,
    ranges,
    size_range,
)

_FEWEST_TEST_GROUPS = 40
_USUAL_BUDGET = 100
_SHORTEST_LEAD = 0.1  # As a share of the sizes.


def finding(view: ProbeView | SimulationView | ForecastView) -> str:
    """The finding of any kind of run."""
    if isinstance(view, ForecastView):
        return " ".join(filter(None, view.sentences()))
    if isinstance(view, ProbeView):
        sentences = [
            *_of_priors(view),
            *_of_probe(view),
            *ranking_sentences(view),
            imbalance(view, view.ranking[0]),
            *ablation_sentences(view),
        ]
    else:
        sentences = _of_simulation(view)
    return " ".join(filter(None, [*sentences, _small_test(view)]))


def _of_probe(view: ProbeView) -> list[str]:
    n, (best, *others) = view.sizes[-1], view.ranking
    look, top = view.looks[best], view.at(best, n)
    name = f"{look.brief} of {look.model}" if look.model else look.name
    pool = " and the unlabelled training inputs" if view.run.settings.get("pool") else ""
    opening = f"With {counted(n, 'label')}{pool},"
    is_ahead = view.clear_leader(n) == best
    comparison = [_lead(view) if is_ahead else _tie(view), _earlier_lead(view)] if others else []
    caveat = "" if view.covers_training_set else "Other training data could give another result."
    if view.has_label_shift and view.are_numbers:
        shift = (
            "The labels are distributed otherwise in the test than in training, so not all of "
            "those bits are due to the inputs."
        )
        return [
            f"{opening} {name} yields {_amount(top, view.unit)}{_fit(view)}.",
            shift,
            *comparison,
            caveat,
        ]
    if view.has_label_shift:
        return [f"{opening} {name} {_loss(view)}.", *comparison, _shift(view), caveat]
    amount = _amount(top, view.unit)
    if not _has_interval(top):
        return [f"{opening} {name} {'has the highest mean:' if others else 'yields'} {amount}."]
    if top["low"] <= 0:
        verb = "does worse than" if top["high"] < 0 else "does not clearly beat"
        subject = f"even the best, {name}," if others else name
        return [
            f"{opening} {subject} {verb} guessing from the labels’ frequencies: {amount}.",
            caveat,
        ]
    whole = "out of a possible" if top["value"] <= view.ceiling else "where the labels’ entropy is"
    verb = "has the highest mean:" if others else "yields"
    if is_ahead and view.covers_training_set:
        verb = "yields the most:"
    context = _fit(view) if view.are_numbers else f" {whole} {number(view.ceiling)}"
    return [f"{opening} {name} {verb} {amount}{context}.", *comparison, caveat]


def _of_priors(view: ProbeView) -> list[str]:
    """What each prior adds to the first representation, at the size nearest to a usual budget."""
    if (table := view.run.tables.get("priors")) is None:
        return []
    n = min(view.sizes, key=lambda size: abs(math.log(size / _USUAL_BUDGET)))
    name, agent = table.select(*CurveKey._fields).row(0)
    rows = table.filter(n=n, representation=name, agent=agent).sort("value", descending=True)
    curves = [CurveKey(f"{name} + {prior}", agent) for prior in rows["prior"]]
    clauses = [
        _worth(row, view.difference(curve, CurveKey(name, agent), n), view.unit)
        for row, curve in zip(rows.to_dicts(), curves, strict=True)
    ]
    owner = f" of {view.looks[CurveKey(name, agent)].brief}" * (len(view.looks) > len(rows) + 1)
    sentences = [f"At {counted(n, 'label')}{owner}, {'; '.join(clauses)}."]
    if len(curves) > 1:
        (best, second, *_), lead = rows["prior"], view.difference(curves[0], curves[1], n)
        verdict = "is better there" if lead["clear"] else "is not clearly better there"
        sentences.append(f"The prior {best} {verdict} than {second}: {_amount(lead, view.unit)}.")
    return sentences


def _worth(row: Row, gain: Row, unit: str) -> str:
    name = "knowing the class names" if row["prior"] == "class names" else row["prior"]
    if not gain["clear"]:
        return f"{name} makes no clear difference: {_amount(gain, unit)}"
    clause = f"{name} adds {_amount(gain, unit)}"
    if not row["labels"]:
        return clause
    if row["bound"]:
        return f"{clause}, more than all {row['labels']:,.0f} further labels do"
    rounded = int(float(f"{row['labels']:.2g}"))
    return f"{clause}, as much as about {counted(rounded, 'more label')}"


def _fit(view: ProbeView) -> str:
    return f", with {view.quality.phrase(view.at(view.ranking[0], view.sizes[-1], 'r2')['value'])}"


def _has_interval(row: Row) -> bool:
    return row["low"] is not None and math.isfinite(row["low"])


def _amount(row: Row, unit: str) -> str:
    if not _has_interval(row):
        return f"{number(row['value'])} {unit}, with no interval"
    interval = f"95% interval {number(row['low'])} to {number(row['high'])}"
    return f"{number(row['value'])} {unit} ({interval})"


def _loss(view: ProbeView) -> str:
    """The loss does not depend on the baseline, which a shift in the labels misleads."""
    loss = _amount(view.at(view.ranking[0], view.sizes[-1], "conditional_entropy"), view.unit)
    verb = "has the lowest mean loss:" if len(view.looks) > 1 else "has a loss of"
    return f"{verb} {loss}, against {number(view.ceiling)} from the test labels’ frequencies alone"


def _shift(view: ProbeView) -> str:
    information = number(view.at(view.ranking[0], view.sizes[-1])["value"])
    return (
        f"Do not credit the inputs with its Bayesian MI of {information} {view.unit}: the labels’ "
        "frequencies differ between training and test, and that shift alone adds "
        f"{number(view.baseline_excess)} {view.unit} to the baseline."
    )


def _small_test(view: ProbeView | SimulationView) -> str:
    n_groups, name = view.run.data["n_test_groups"], view.run.data["group_name"]
    if n_groups >= _FEWEST_TEST_GROUPS:
        return ""
    size = counted(n_groups, name.removesuffix("s"))
    return f"A test set of {size} is too small for more than a rough result."


def _lead(view: ProbeView) -> str:
    best, second = view.ranking[:2]
    margin = gap(view.difference(best, second, view.sizes[-1])["value"])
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
    behind = {other for other in others if view.difference(best, other, view.sizes[-1])["clear"]}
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

    earlier = [lead for lead in view.leads if is_lasting(lead) and lead["curve"] != view.ranking[0]]
    # With few labels, a lead in one ordering is mostly the luck of that ordering.
    if not earlier or view.has_one_ordering:
        return ""
    sizes = size_range(earlier[-1]["n_from"], earlier[-1]["n_to"])
    return f"With {sizes}, {view.looks[earlier[-1]['curve']].brief} leads instead."


def _of_simulation(view: SimulationView) -> list[str]:
    n, settings = view.sizes[-1], view.run.settings
    last = {method: view.at(method, n) for method in view.looks}
    baseline = last.pop(BASELINE_METHOD)
    noise = settings["label_noise"]
    opening = f"With {counted(n, 'label')}"
    opening += f" from a pool in which {exact_percent(noise)} are wrong," if noise else ","
    trials = f"mean of {settings['trials']} trials" if settings["trials"] > 1 else "one trial"
    if not last:
        return [
            f"{opening} uniform picks reach {view.quality.phrase(baseline['value'])} ({trials}).",
            imbalance(view, BASELINE_METHOD),
        ]
    best, *others = sorted(last, key=lambda method: -ranked(last[method]))
    sentences = [
        f"{opening} {best} reaches {view.quality.phrase(last[best]['value'])}, against "
        f"{view.quality.text(baseline['value'])} for uniform picks ({trials}).",
        _labels_needed(view, best),
        _overlap(last[best], baseline) if settings["trials"] > 1 else "",
        imbalance(view, best),
    ]
    if best in view.label_aware:
        caveat = f"But {best} reads every label in the pool"
        if blind := [method for method in others if method not in view.label_aware]:
            reached = view.quality.text(last[blind[0]]["value"])
            caveat += f"; {blind[0]}, which does not, reaches {reached}"
        sentences.append(f"{caveat}.")
    return sentences


def _overlap(first: Row, second: Row) -> str:
    is_apart = first["low"] > second["high"] or second["low"] > first["high"]
    return "" if is_apart else "At the end their trials overlap, so the gap may be chance."


def _labels_needed(view: SimulationView, method: str) -> str:
    """For the highest target that the median trial of `method` touches, and guessing does not."""
    guessing = view.run.data.get("majority_accuracy") or -math.inf
    touches = view.run.tables["targets"].filter(pl.col("target") > guessing, rule="first")
    reached = touches.filter(method=method).drop_nulls("median").sort("target")
    if reached.is_empty():
        return ""
    target, own = reached.select("target", "median").row(-1)
    baseline = touches.filter(method=BASELINE_METHOD, target=target)["median"].item()
    median = "a median of " if view.run.settings["trials"] > 1 else ""
    rival = "does not" if baseline is None else f"needs {baseline:,g}"
    touch = f"It first touches {view.quality.target(target)} with {median}{own:,g} labels"
    return f"{touch}; uniform {rival}."
