"""`lindley score`."""

from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import OUT_PICKS, command
from lindley.cli._selection_summary import show_selection
from lindley.core.errors import InputError
from lindley.core.options import Option


@command(
    predictions=Option("Probabilities, by example, draw and label.", "PROBS.npy", Path),
    method=Option("The score to rank by: {ranking_methods}.", "NAME"),
    labels=Option("Each example's label, from 0, for csd and batchcsd.", "Y.npy", Path),
    budget=Option("How many to pick; by default all are ranked.", "B", int),
    logits=Option("The values are logits.", type=bool),
    log_probs=Option("The values are natural log-probabilities.", type=bool),
    axes=Option("The array's axes, such as draw,example,label.", "ORDER"),
    weights=Option("The probability of each draw; by default equal.", "W.npy", Path),
    out=OUT_PICKS,
)
def score(out: Path, *, logits: bool = False, log_probs: bool = False, **options: Any) -> None:
    """Rank examples by the predictions of your own ensemble or Bayesian model.

    A draw is one member of the ensemble, or one sample from the posterior.

    Example: lindley score probs.npy --method batchbald --budget 10 --out picks.csv
    """
    if logits and log_probs:
        raise InputError("Both --logits and --log-probs were given; keep the one that is true.")
    options["form"] = "logits" if logits else "log-probabilities" if log_probs else "probabilities"
    show_selection(lindley.score(out=out, **options))
    show_line(f"The picks are in {out}")
