"""The tables of a run, from the forecast for each representation."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.estimation import Forecast


def curves_table(forecasts: Mapping[str, Forecast], ahead: Ints, scale: float) -> pl.DataFrame:
    """The measured points, and those at the sizes `ahead`."""
    rows = [
        point._asdict() | {"measured": measured, "representation": name}
        for name, forecast in forecasts.items()
        for measured, points in ((True, forecast.measured), (False, forecast.points(ahead)))
        for point in points
    ]
    return pl.DataFrame(rows).with_columns(pl.col("bayesian_mi") * scale)


def targets_table(forecasts: Mapping[str, Forecast], targets: Sequence[float]) -> pl.DataFrame:
    """The labels that each target needs in all, with their range; blank where that is too many."""
    rows = [
        (name, target, *forecast.labels_needed(target))
        for name, forecast in forecasts.items()
        for target in targets
    ]
    counts = dict.fromkeys(("labels", "low", "high"), pl.Int64)
    schema = {"representation": pl.String, "target": pl.Float64, **counts}
    return pl.DataFrame(rows, schema, orient="row")


def choices_table(forecasts: Mapping[str, Forecast], sizes: Ints) -> pl.DataFrame:
    """At each size, the representation with the highest forecast, and the chance that it is best.

    The forecasts are taken to err independently. They share their labels, so this is cautious.
    """
    draws = np.stack([forecast.accuracies(sizes) for forecast in forecasts.values()])
    best = np.median(draws, axis=1).argmax(axis=0)
    names = pl.Series(list(forecasts)).gather(best)
    chance = (draws.argmax(axis=0) == best).mean(axis=0)
    return pl.DataFrame({"n": sizes, "representation": names, "chance_best": chance})
