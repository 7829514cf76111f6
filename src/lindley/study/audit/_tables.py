"""From verdicts to what a person reads: the ranked table and its summary."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.errors import notify
from lindley.core.units import per_nat
from lindley.core.votes import UNNAMED
from lindley.datasets import Dataset, describe
from lindley.encoders import pictures_of
from lindley.labelling import Review
from lindley.reporting import IS_FLAGGED, Audit, top_rows
from lindley.selection.auditing import Verdicts, agreement, krippendorff_alpha
from lindley.store import with_checksum

_PICTURE_SIDE = 160
_SUGGESTED_DIGITS = 4


def audit_of(
    review: Review,
    verdicts: Verdicts,
    settings: Mapping[str, Any],
    unit: str,
    notices: Sequence[str],
) -> Audit:
    """The result. It keeps the list `notices` itself, so that later ones reach it too."""
    table, n = _table(review, verdicts, unit), len(review.positions)
    scores, annotators = verdicts.scores * per_nat(unit), _annotators(review, verdicts)
    if scores.mean() <= 2 * scores.std() / np.sqrt(n):
        notify(
            "The inputs predict these labels no better than the labels' frequencies do, so they "
            "say little about which are wrong, or how many. Try a stronger --rep."
        )
    conflicts = _conflicts(table, review)
    summary = {
        **settings,
        "label_type": review.dataset.label_type,
        "n_labels": n,
        "n_confirmed": int(review.confirmed.sum()),
        "n_flagged": int(table.select(IS_FLAGGED.sum()).item()),
        "estimated_wrong": float(verdicts.chance_wrong.sum()),
        "estimated_share": float(verdicts.chance_wrong.mean()),
        "bayesian_mi": float(scores.mean()),
        "n_conflicts": conflicts["input"].n_unique(),
        **({} if annotators is None else _agreement(review)),
    }
    order = np.lexsort((verdicts.scores, -verdicts.chance_wrong, review.confirmed))
    ranked = with_checksum(table[order].with_row_index("rank", 1).cast({"rank": pl.Int64}))
    return Audit(ranked, summary, unit, notices, _confusions(table, review), conflicts, annotators)


def top_pictures(result: Audit, dataset: Dataset) -> list[NDArray[np.uint8]]:
    """The pictures of the rows that the report shows; none unless the data are images."""
    return pictures_of(dataset.items, top_rows(result)["row"].to_numpy(), _PICTURE_SIDE)


def _table(review: Review, verdicts: Verdicts, unit: str) -> pl.DataFrame:
    dataset = review.dataset
    described, names = describe(dataset, review.examples), pl.Series(dataset.classes)
    if dataset.numbers is None:
        given, suggested = names.gather(verdicts.given), names.gather(verdicts.suggested)
    else:
        given = described["label"]
        spread = np.ptp(np.quantile(verdicts.given, [0.25, 0.75])) or np.ptp(verdicts.given)
        suggested = pl.Series([_rounded(each, spread) for each in verdicts.suggested.tolist()])
        suggested = given.zip_with(pl.Series(review.confirmed), suggested)
    return pl.DataFrame(
        [
            described["row"],
            described["id"],
            pl.Series("score", verdicts.scores * per_nat(unit)),
            pl.Series("chance_wrong", verdicts.chance_wrong),
            given.alias("given"),
            suggested.alias("suggested"),
            *([_listed_votes(review)] if _has_annotators(review) else []),
            review.digests,
            *described.drop("row", "id", "label"),
            described["label"].clear(len(described)),
        ]
    )


def _rounded(value: float, spread: float) -> str:
    """A few digits of the value, or more where labels have a large part in common, as years do."""
    size = min(abs(value), spread) or spread
    decimals = _SUGGESTED_DIGITS - 1 - math.floor(math.log10(size))
    return repr(round(value, decimals)).removesuffix(".0")


def _has_annotators(review: Review) -> bool:
    return review.votes.names != (UNNAMED,)


def _listed_votes(review: Review) -> pl.Series:
    votes, classes = review.votes, review.dataset.classes
    listed: list[list[str]] = [[] for _ in review.positions]
    for example, who, label in zip(votes.examples, votes.annotators, votes.labels, strict=True):
        listed[example].append(f"{votes.names[who]}: {classes[label]}")
    return pl.Series("all_votes", ["; ".join(each) for each in listed], pl.String)


def _confusions(table: pl.DataFrame, review: Review) -> pl.DataFrame:
    flagged = table.filter(IS_FLAGGED & (review.dataset.numbers is None))
    pairs = flagged.group_by("given", "suggested")
    return pairs.len("rows").sort(-pl.col("rows").cast(pl.Int64), "given", "suggested")


def _conflicts(table: pl.DataFrame, review: Review) -> pl.DataFrame:
    """The rows whose input occurs with another label, unless all its copies have been checked."""
    shown = ["row", "id", "given", *(each for each in ("text", "file") if each in table.columns)]
    rows = table.select(shown).with_columns(input=review.copies, checked=review.confirmed)
    found = rows.filter(((pl.col("given").n_unique() > 1) & ~pl.col("checked").all()).over("input"))
    number = pl.min("row").over("input").rank("dense").cast(pl.Int64).alias("input")
    return found.select(number, *shown).sort("input", "row")


def _annotators(review: Review, verdicts: Verdicts) -> pl.DataFrame | None:
    if not _has_annotators(review):
        return None
    votes, right = review.votes, verdicts.votes_right
    each = pl.DataFrame(
        {
            "annotator": pl.Series(votes.names).gather(votes.annotators),
            "agreement": agreement(votes),
            "reliability": np.full(len(votes), np.nan) if right is None else right,
        },
        nan_to_null=True,
    )
    means = each.group_by("annotator").agg(pl.len().alias("votes"), pl.all().mean())
    return means.sort("reliability", "annotator")


def _agreement(review: Review) -> dict[str, Any]:
    votes, dataset = review.votes, review.dataset
    shares = agreement(votes)[votes.turnout() > 1]
    values = None if dataset.numbers is None else np.array(dataset.classes, np.float64)
    return {
        "n_annotators": len(np.unique(votes.annotators)),
        "n_votes": len(votes),
        "n_disputed": len(np.unique(votes.examples[votes.support() < votes.turnout()])),
        "agreement": float(shares.mean()) if len(shares) else None,
        "alpha": krippendorff_alpha(votes, values),
    }
