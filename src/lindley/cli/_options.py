"""Arguments and flags that mean the same on every command."""

from pathlib import Path
from typing import Annotated

import typer

from lindley.core import units

REPRESENTATION_HELP = (
    "What turns an example into a vector, by default raw, or tfidf for texts: {representations}."
)
AGENT_HELP = "The learner, by default gp: {agents}."

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A folder of CoNLL-U files or images, ud:en_ewt@2.6, an .npz, or a table.",
    ),
]
Rep = Annotated[str | None, typer.Option(metavar="SPEC", help=REPRESENTATION_HELP)]
Agent = Annotated[str, typer.Option(metavar="NAME", help=AGENT_HELP, show_default=False)]
Device = Annotated[
    str | None, typer.Option(metavar="NAME", help="Where encoders and networks run, such as cuda.")
]
Jobs = Annotated[int, typer.Option(metavar="N", help="How many processes share the work.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers share the cache."),
]
OutFolder = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
OutPicks = Annotated[Path, typer.Option(metavar="FILE.csv", help="The file for the picks.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Fixes every random choice.")]
Unit = Annotated[units.Unit, typer.Option(help="The unit of information.")]
Force = Annotated[
    bool,
    typer.Option(
        "--force", help="Replace other results at --out. Inputs and your labels are never replaced."
    ),
]
Targets = Annotated[
    list[float] | None,
    typer.Option(
        metavar="ACCURACY",
        help="Count the labels needed for this accuracy. Repeat for several; "
        "by default 0.9 and 0.95.",
    ),
]
Labels = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE...",
        help="Files of labels, oldest first: filled-in picks, an audit's corrections, "
        "or any table with label and either row or id.",
    ),
]
MoreLabels = Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="LABELS")]


def label_files(labels: list[Path] | None, more: list[Path] | None) -> list[Path]:
    """An option takes one word, so `--labels round*.csv` leaves the other files as arguments."""
    if more and len(labels or ()) != 1:
        raise typer.BadParameter(
            f"{more[0]} belongs to no option. List all files of labels after one --labels."
        )
    return [*(labels or ()), *(more or ())]
