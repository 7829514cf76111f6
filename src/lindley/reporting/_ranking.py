"""What the AUROC adds to a finding: a direction can transfer where its threshold does not."""

import math

from scipy.special import ndtri

from lindley.core.units import per_nat
from lindley.reporting._looks import CurveKey
from lindley.reporting._probe import ProbeView
from lindley.reporting._table import Row
from lindley.reporting._wording import amount, number

_CHANCE, _TAIL = 0.5, 0.025


def ranking_sentences(view: ProbeView) -> list[str]:
    """Whether, at the largest size, a ranking is better than its bits suggest, or is reversed."""
    found = {curve: view.at(curve, "auroc") for curve in view.looks}
    found = {curve: row for curve, row in found.items() if row["low"] is not None}
    rising = sorted(found, key=lambda curve: found[curve]["value"])
    sentences = []
    if above := [curve for curve in rising if _is_clear(found[curve], "low", len(found))]:
        sentences.append(_calibration(view, above[-1], found[above[-1]]))
    if below := [curve for curve in rising if _is_clear(found[curve], "high", len(found))]:
        worst = below[0]
        sentences.append(
            f"The ranking is reversed: {_auroc(view, worst, found[worst])}, below the 0.5 of "
            "chance, so its scores point the wrong way on these test data."
        )
    return sentences


def _is_clear(auroc: Row, end: str, n_curves: int) -> bool:
    """Whether that end lies beyond chance, with Bonferroni's correction for the many curves."""
    margin = (auroc[end] - auroc["value"]) * ndtri(_TAIL / n_curves) / ndtri(_TAIL)
    beyond = auroc["value"] + margin - _CHANCE
    return bool(beyond > 0 if end == "low" else beyond < 0)


def _calibration(view: ProbeView, curve: CurveKey, auroc: Row) -> str:
    bits, facts = view.at(curve), _auroc(view, curve, auroc)
    is_sure = bits["high"] < _least_information(view, auroc["low"])
    is_likely = view.is_transfer and bits["value"] < _least_information(view, auroc["value"])
    if not (is_sure or is_likely):
        is_unclear = view.at(view.ranking[0])["low"] <= 0
        return f"The ranking is better than chance all the same: {facts}." if is_unclear else ""
    verdict = "is better than chance, but the calibration is off"
    if view.is_transfer:
        verdict = f"transfers, but the calibration {'does' if is_sure else 'may'} not"
    return (
        f"The ranking {verdict}: {facts}, and yet yields {number(bits['value'])} {view.unit}. "
        "Set its threshold on data like the test’s."
    )


def _least_information(view: ProbeView, auroc: float) -> float:
    """What calibrated probabilities with that AUROC yield at least.

    For two classes, their scores lie at least 1 − √(2 (1 − AUROC)) apart in total variation, and
    Pinsker's inequality turns that into nats.
    """
    if len(view.run.data["classes"]) > 2:
        return 0.0
    share, distance = view.run.data["majority_accuracy"], 1 - math.sqrt(2 * (1 - auroc))
    return float(per_nat(view.unit) * 2 * share * (1 - share) * distance**2)


def _auroc(view: ProbeView, curve: CurveKey, row: Row) -> str:
    return f"{view.looks[curve].brief} has an AUROC of {amount(row)}"
