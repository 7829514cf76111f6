"""What a preset changes in a probing study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import polars as pl

from lindley import datasets, probing
from lindley.core.errors import unknown_name
from lindley.datasets import Dataset
from lindley.probing import Order

Preset: TypeAlias = Literal["pimentel2021"]


@dataclass(frozen=True)
class Procedure:
    """How a study reads its data, what its settings default to, and what its results must say."""

    load: Callable[..., Dataset]
    sizes: Callable[[int], Sequence[int]]
    agent: str
    order: Order
    repeats: int
    notice: str | None = None


_PROCEDURES = {
    None: Procedure(datasets.load, lambda n: probing.choose_sizes(None, n), "gp", "random", 5),
    "pimentel2021": Procedure(
        datasets.load_pimentel2021,
        probing.pimentel2021_sizes,
        "paper-mlp",
        "file",
        repeats=1,
        notice=(
            "The preset pimentel2021 follows the paper's code: it filters sentences and labels, "
            "takes the label set at N from the first N examples, dev and test, and adds 2 to each "
            "count of the baseline. Compare its numbers only with others from this preset."
        ),
    ),
}


def procedure_of(preset: Preset | None) -> Procedure:
    """The procedure of a preset; for None, Lindley's own."""
    if preset not in _PROCEDURES:
        raise unknown_name("preset", str(preset), filter(None, _PROCEDURES))
    return _PROCEDURES[preset]


def trends_table(bands: pl.DataFrame) -> pl.DataFrame:
    """Each curve's Bayesian MI from N = 1 up, as the paper draws it."""
    information = bands.filter(pl.col("n") > 0, measure="bayesian_mi")
    curves = information.partition_by("representation", "agent") or [information]
    return pl.concat(
        curve.select("representation", "agent", "n", bayesian_mi="value").with_columns(
            optimistic_envelope=probing.pareto_envelope(curve["value"]),
            smoothed=probing.smoothed_curve(curve["n"], curve["value"]),
        )
        for curve in curves
    )
