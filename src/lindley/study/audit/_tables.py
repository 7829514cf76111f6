"""From verdicts to what a person reads: the ranked table and its summary."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import Bools
from lindley.core.errors import notify
from lindley.core.label_types import type_of
from lindley.core.origins import Origin
from lindley.core.units import per_nat
from lindley.core.votes import UNNAMED
from lindley.datasets import Dataset, describe, examples_of, label_set
from lindley.encoders import pictures_of
from lindley.labelling import Labels, origin_column
from lindley.reporting import IS_FLAGGED, Audit, top_rows
from lindley.selection.auditing import Verdicts, agreement, krippendorff_alpha
from lindley.store import with_checksum

_PICTURE_SIDE = 160
_FEWEST_SHARED = 10


def audit_of(
    labels: Labels,
    verdicts: Verdicts,
    settings: Mapping[str, Any],
    unit: str,
    notices: Sequence[str],
) -> Audit:
    """The result. It keeps the list `notices` itself, so that later ones reach it too."""
    table, n = _table(labels, verdicts, unit), len(labels.labelled)
    scores, annotators = verdicts.scores * per_nat(unit), _annotators(labels, verdicts)
    if scores.mean() <= 2 * scores.std() / np.sqrt(n):
        notify(
            "The inputs predict these labels no better than the labels' frequencies do, so they "
            "say little about which are wrong, or how many. Try a stronger --rep."
        )
    conflicts = _conflicts(table, labels)
    summary = {
        **settings,
        "label_type": labels.dataset.label_type,
        "n_labels": n,
        "n_confirmed": int(labels.confirmed[labels.labelled].sum()),
        "n_flagged": int(table.select(IS_FLAGGED.sum()).item()),
        "estimated_wrong": float(verdicts.chance_wrong.sum()),
        "estimated_share": float(verdicts.chance_wrong.mean()),
        "least_share": _lower_limit(float(table.filter(IS_FLAGGED)["chance_wrong"].sum())) / n,
        "bayesian_mi": float(scores.mean()),
        "n_conflicts": conflicts["input"].n_unique(),
        **({} if annotators is None else _agreement(labels)),
    }
    order = np.lexsort((verdicts.scores, -verdicts.chance_wrong, labels.confirmed[labels.labelled]))
    ranked = with_checksum(table[order].with_row_index("rank", 1).cast({"rank": pl.Int64}))
    confusions = _confusions(table, labels, verdicts)
    return Audit(ranked, summary, unit, notices, confusions, conflicts, annotators)


def top_pictures(result: Audit, dataset: Dataset) -> list[NDArray[np.uint8]]:
    """The pictures of the rows that the report shows; none unless the data are images."""
    return pictures_of(dataset.items, top_rows(result)["row"].to_numpy(), _PICTURE_SIDE)


def _lower_limit(count: float) -> int:
    """That of a Poisson count, at 95%. The chances rest on one fit, and so they err together."""
    return math.ceil(max(math.sqrt(count) - 1, 0) ** 2)


def _table(labels: Labels, verdicts: Verdicts, unit: str) -> pl.DataFrame:
    dataset = labels.dataset
    described, label_type = describe(dataset, labels.examples), type_of(dataset)
    examples = examples_of(dataset, labels.examples, np.empty((len(described), 0)))
    # Votes on classes are weighed, so the label that is judged need not be the commonest.
    given = label_type.written(verdicts.given, examples) if examples.classes else described["label"]
    suggested = label_type.written(verdicts.suggested, examples)
    suggested = given.zip_with(pl.Series(labels.confirmed[labels.labelled]), suggested)
    return pl.DataFrame(
        [
            described["row"],
            described["id"],
            pl.Series("score", verdicts.scores * per_nat(unit)),
            pl.Series("chance_wrong", verdicts.chance_wrong),
            given.alias("given"),
            suggested.alias("suggested"),
            *_mistakes(verdicts, examples.classes, labels.confirmed[labels.labelled]),
            *([_listed_votes(labels)] if _has_annotators(labels) else []),
            labels.digests,
            origin_column(np.full(len(described), Origin.REVIEW)),
            *described.drop("row", "id", "label"),
            described["label"].clear(len(described)),
        ]
    )


def _mistakes(verdicts: Verdicts, tags: tuple[str, ...], confirmed: Bools) -> list[pl.Series]:
    """For tags, a column that names the likeliest mistake of each label that is not checked."""
    if (suspects := verdicts.suspect_tags) is None:
        return []
    is_given = verdicts.given[np.arange(len(suspects)), suspects]
    named = pl.Series(np.where(is_given, "extra: ", "missing: ")) + pl.Series(tags).gather(suspects)
    return [named.set(pl.Series(confirmed), None).alias("mistake")]


def _has_annotators(labels: Labels) -> bool:
    return labels.votes.names != (UNNAMED,)


def _listed_votes(labels: Labels) -> pl.Series:
    votes, classes = labels.votes, labels.dataset.classes
    listed: list[list[str]] = [[] for _ in labels.labelled]
    for example, who, label in zip(votes.examples, votes.annotators, votes.labels, strict=True):
        listed[example].append(f"{votes.names[who]}: {classes[label]}")
    return pl.Series("all_votes", ["; ".join(each) for each in listed], pl.String)


def _confusions(table: pl.DataFrame, labels: Labels, verdicts: Verdicts) -> pl.DataFrame:
    flagged = table.filter(IS_FLAGGED & bool(label_set(labels.dataset)))
    kind = ["given", "suggested"] if verdicts.suspect_tags is None else ["mistake"]
    return flagged.group_by(kind).len("rows").sort(-pl.col("rows").cast(pl.Int64), *kind)


def _conflicts(table: pl.DataFrame, labels: Labels) -> pl.DataFrame:
    """The rows whose input occurs with another label, unless all its copies have been checked."""
    shown = ["row", "id", "given", *(each for each in ("text", "file") if each in table.columns)]
    rows = table.select(shown).with_columns(
        input=labels.copies, checked=labels.confirmed[labels.labelled]
    )
    found = rows.filter(((pl.col("given").n_unique() > 1) & ~pl.col("checked").all()).over("input"))
    number = pl.min("row").over("input").rank("dense").cast(pl.Int64).alias("input")
    return found.select(number, *shown).sort("input", "row")


def _annotators(labels: Labels, verdicts: Verdicts) -> pl.DataFrame | None:
    if not _has_annotators(labels):
        return None
    votes, right = labels.votes, verdicts.votes_right
    each = pl.DataFrame(
        {
            "annotator": pl.Series(votes.names).gather(votes.annotators),
            "agreement": agreement(votes),
            "reliability": np.where(
                votes.turnout() > 1, np.nan if right is None else right, np.nan
            ),
        },
        nan_to_null=True,
    )
    # A lone vote is only known to be wrong where the inputs say so, which would flatter its author.
    reliability = pl.when(pl.count("reliability") >= _FEWEST_SHARED).then(pl.mean("reliability"))
    means = each.group_by("annotator").agg(
        pl.len().alias("votes"), pl.mean("agreement"), reliability
    )
    return means.sort("reliability", "annotator", nulls_last=True)


def _agreement(labels: Labels) -> dict[str, Any]:
    votes, dataset = labels.votes, labels.dataset
    shares = agreement(votes)[votes.turnout() > 1]
    values = np.array(dataset.classes, np.float64) if type_of(dataset).is_ordered else None
    return {
        "n_annotators": len(np.unique(votes.annotators)),
        "n_votes": len(votes),
        "n_disputed": len(np.unique(votes.examples[votes.support() < votes.turnout()])),
        "agreement": float(shares.mean()) if len(shares) else None,
        "alpha": krippendorff_alpha(votes, values),
    }
