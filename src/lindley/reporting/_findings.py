"""What a run found, in a plain sentence or two that claim no more than the intervals allow."""

from lindley.reporting._looks import BASELINE_METHOD
from lindley.reporting._probe import ProbeView
from lindley.reporting._simulation import SimulationView
from lindley.reporting._view import ranked
from lindley.reporting._wording import (
    counted,
    exact_percent,
    gap,
    listed,
    number,
    percent,
    size_range,
)


def finding(view: ProbeView | SimulationView) -> str:
    """The finding of either kind of run."""
    sentences = _of_probe(view) if isinstance(view, ProbeView) else _of_simulation(view)
    return " ".join(filter(None, sentences))


def _of_probe(view: ProbeView) -> list[str]:
    n, (best, *others) = view.sizes[-1], view.ranking
    name, top = view.looks[best].name, view.at(best, n)
    opening = f"With {counted(n, 'label')},"
    interval = f"(95% interval {number(top['low'])} to {number(top['high'])})"
    amount = f"{number(top['value'])} {view.unit} {interval}"
    of_all = f"{amount} out of a possible {number(view.ceiling)}"
    if not (top["low"] or 0) > 0:
        does_harm = (top["high"] or 0) < 0
        verb = "does worse than" if does_harm else "does not clearly beat"
        subject = f"even the best, {name}," if others else name
        return [f"{opening} {subject} {verb} guessing from the labels’ frequencies: {amount}."]
    if not others:
        return [f"{opening} {name} yields {of_all}."]
    tied = [other for other in others if not view.difference(best, other, n)["clear"]]
    if not tied:
        return [f"{opening} {name} yields the most: {of_all}.", _course_of_lead(view)]
    rivals = listed([look.brief for other, look in view.looks.items() if other in tied], "or")
    return [
        f"{opening} {name} has the highest mean: {of_all}.",
        f"There is no clear difference from {rivals}.",
        _earlier_lead(view),
    ]


def _course_of_lead(view: ProbeView) -> str:
    best, second = view.ranking[:2]
    margin = gap(view.difference(best, second, view.sizes[-1])["value"])
    ahead = f"It is {margin} {view.unit} ahead of {view.looks[second].brief}"
    since = view.leads[-1]["n_from"]
    if since == view.sizes[-1]:
        return f"{ahead}. {_earlier_lead(view)}".strip()
    extent = "at every size" if since == view.sizes[0] else f"from {counted(since, 'label')} on"
    return f"{ahead}, and leads clearly {extent}. {_earlier_lead(view)}".strip()


def _earlier_lead(view: ProbeView) -> str:
    """The last clear lead that the final order does not already tell of."""
    settled = view.clear_leader(view.sizes[-1])
    earlier = [lead for lead in view.leads if lead["clear"] and lead["curve"] != settled]
    if not earlier:
        return ""
    lead = earlier[-1]
    sizes = size_range(lead["n_from"], lead["n_to"])
    return f"With {sizes}, {view.looks[lead['curve']].brief} leads clearly."


def _of_simulation(view: SimulationView) -> list[str]:
    n, settings = view.sizes[-1], view.run.settings
    last = {method: view.at(method, n) for method in view.looks}
    baseline = last.pop(BASELINE_METHOD)
    noise = settings["label_noise"]
    opening = f"With {counted(n, 'label')}"
    opening += f" from a pool in which {exact_percent(noise)} are wrong," if noise else ","
    trials = f"mean of {settings['trials']} trials" if settings["trials"] > 1 else "one trial"
    if not last:
        return [f"{opening} uniform picks reach {percent(baseline['value'])} accuracy ({trials})."]
    best, *others = sorted(last, key=lambda method: -ranked(last[method]))
    sentences = [
        f"{opening} {best} reaches {percent(last[best]['value'])} accuracy, against "
        f"{percent(baseline['value'])} for uniform picks ({trials}).",
        _labels_needed(view, best),
    ]
    if best in view.label_aware:
        caveat = f"To choose them, {best} reads every label in the pool"
        if blind := [method for method in others if method not in view.label_aware]:
            caveat += f"; {blind[0]}, which does not, reaches {percent(last[blind[0]]['value'])}"
        sentences.append(f"{caveat}.")
    return sentences


def _labels_needed(view: SimulationView, method: str) -> str:
    """For the highest target that the median trial of `method` touches."""
    touches = view.run.tables["targets"].filter(rule="first")
    reached = touches.filter(method=method).drop_nulls("median").sort("target")
    if reached.is_empty():
        return ""
    target, own = reached.select("target", "median").row(-1)
    baseline = touches.filter(method=BASELINE_METHOD, target=target)["median"].item()
    median = "a median of " if view.run.settings["trials"] > 1 else ""
    rival = "does not within the budget" if baseline is None else f"with {baseline:,g}"
    return (
        f"It first touches {exact_percent(target)} with {median}{own:,g} labels, uniform {rival}."
    )
