"""`lindley score`."""

from pathlib import Path
from typing import Annotated

import typer

from lindley.cli import _options as options
from lindley.cli._display import show_line
from lindley.cli._selection_summary import show_selection
from lindley.core.errors import InputError

_METHOD_HELP = "The score to rank by: {ranking_methods}."


def score(
    predictions: Annotated[
        Path,
        typer.Argument(metavar="PROBS.npy", help="Probabilities, by example, draw and label."),
    ],
    method: Annotated[str, typer.Option(metavar="NAME", help=_METHOD_HELP)],
    out: options.OutPicks,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="Y.npy", help="Each example's label, from 0, for csd and batchcsd."),
    ] = None,
    budget: Annotated[
        int | None, typer.Option(metavar="B", help="How many to pick; by default all are ranked.")
    ] = None,
    logits: Annotated[bool, typer.Option("--logits", help="The values are logits.")] = False,
    log_probs: Annotated[
        bool, typer.Option("--log-probs", help="The values are natural log-probabilities.")
    ] = False,
    axes: Annotated[
        str, typer.Option(metavar="ORDER", help="The array's axes, such as draw,example,label.")
    ] = "example,draw,label",
    weights: Annotated[
        Path | None,
        typer.Option(metavar="W.npy", help="The probability of each draw; by default equal."),
    ] = None,
    seed: options.Seed = 0,
    unit: options.Unit = "bits",
    force: options.Force = False,
) -> None:
    """Rank examples by the predictions of your own ensemble or Bayesian model.

    A draw is one member of the ensemble, or one sample from the posterior.

    Example: lindley score probs.npy --method batchbald --budget 10 --out picks.csv
    """
    from lindley.study import score as study

    if logits and log_probs:
        raise InputError("Both --logits and --log-probs were given; keep the one that is true.")
    ranking = study.score(
        predictions,
        method=method,
        labels=labels,
        budget=budget,
        form="logits" if logits else "log-probabilities" if log_probs else "probabilities",
        axes=axes,
        weights=weights,
        seed=seed,
        unit=unit,
        out=out,
        force=force,
    )
    show_selection(ranking)
    show_line(f"The picks are in {out}")
