"""What a preset changes in a probing study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import polars as pl

from lindley import datasets, probing
from lindley.core.errors import unknown_name
from lindley.datasets import Dataset
from lindley.probing import Arrays, Order

Preset: TypeAlias = Literal["pimentel2021"]


@dataclass(frozen=True, kw_only=True)
class Procedure:
    """How a study is done. The defaults are Lindley's own, and a preset changes some.

    Attributes:
        preset: Its name.
        load: Reads the data.
        sizes: Gives the default sizes, from the number of training examples.
        agent: The default agent.
        order: The default order.
        repeats: The default number of repeats.
        curve: Gives what measures a curve, from the labels of the dev split and the keywords
            `test_sets` and `skip_last` of `curve_on_test_sets`.
        more_tables: Gives further tables by name, from the table of bands.
        notice: What the results must say.
    """

    preset: Preset | None = None
    load: Callable[..., Dataset] = datasets.load
    sizes: Callable[[int], Sequence[int]] = lambda n: probing.choose_sizes(None, n)
    agent: str = "gp"
    order: Order = "random"
    repeats: int = 5
    curve: Callable[..., Callable[..., Arrays]] = lambda _, **how: partial(
        probing.curve_on_test_sets, **how
    )
    more_tables: Callable[[pl.DataFrame], dict[str, pl.DataFrame]] = lambda _: {}
    notice: str | None = None


def _trends(bands: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Each curve's Bayesian MI from N = 1 up, as the paper draws it."""
    information = bands.filter(pl.col("n") > 0, measure="bayesian_mi")
    curves = information.partition_by("representation", "agent") or [information]
    trends = pl.concat(
        curve.select("representation", "agent", "n", bayesian_mi="value").with_columns(
            optimistic_envelope=probing.pareto_envelope(curve["value"]),
            smoothed=probing.smoothed_curve(curve["n"], curve["value"]),
        )
        for curve in curves
    )
    return {"trends": trends}


_PROCEDURES = {
    None: Procedure(),
    "pimentel2021": Procedure(
        preset="pimentel2021",
        load=datasets.load_pimentel2021,
        sizes=probing.pimentel2021_sizes,
        agent="paper-mlp",
        order="file",
        repeats=1,
        curve=lambda dev, **_: partial(probing.pimentel2021_curve, dev_labels=dev),
        more_tables=_trends,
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
