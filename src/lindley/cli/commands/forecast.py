"""`lindley forecast`."""

from pathlib import Path
from typing import Any

import lindley
from lindley.cli._flags import OUT_FOLDER, REGRESSION_AGENT, command, parse_sizes, repeatable
from lindley.core.options import Option


@command(
    sizes=Option("The numbers of labels to forecast for: at most ten times those in hand.", "N,N"),
    method=Option(
        "How the next labels are chosen: uniform or variance; by default like those so far.", "NAME"
    ),
    rep=repeatable("rep"),
    agent=REGRESSION_AGENT,
    out=OUT_FOLDER,
)
def forecast(out: Path, sizes: str | None, **options: Any) -> None:
    """Forecast the accuracy with more labels, and how many a target needs.

    It needs no test set. The labels in hand may be picked or random, and must be classes.

    Example: lindley forecast tickets.csv --labels labels.csv --target 0.9 --out runs/forecast
    """
    from lindley.cli._forecast_summary import show_forecast

    show_forecast(lindley.forecast(out=out, sizes=parse_sizes(sizes), **options).run, out)
