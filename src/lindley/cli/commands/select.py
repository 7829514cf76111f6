"""`lindley select`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from lindley.cli._data_options import with_data_options
from lindley.cli._display import show_line
from lindley.cli._options import (
    Agent,
    Data,
    Device,
    Force,
    Jobs,
    OutPicks,
    Rep,
    Scheduler,
    Seed,
    Unit,
)
from lindley.cli._selection_summary import show_selection


@with_data_options
def select(
    data: Data,
    budget: Annotated[int, typer.Option(metavar="B", help="How many rows to pick.")],
    out: OutPicks,
    more_labels: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="LABELS")] = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="Earlier picks with labels filled in, oldest first."),
    ] = None,
    classes: Annotated[
        str | None, typer.Option(metavar="A,B", help="The labels to expect.")
    ] = None,
    method: Annotated[
        str,
        typer.Option(metavar="NAME", help="{label_free_methods}."),
    ] = "variance",
    rep: Rep = None,
    agent: Agent = "gp",
    seed: Seed = 0,
    unit: Unit = "bits",
    device: Device = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    force: Force = False,
    **data_options: Any,
) -> None:
    """Choose the unlabelled rows that are most worth labelling next."""
    from lindley.study import select as study

    # An option takes one word, so the shell's `--labels round*.csv` leaves the rest as arguments.
    if more_labels and len(labels or ()) != 1:
        raise typer.BadParameter(
            f"{more_labels[0]} belongs to no option. List all files of labels after one --labels."
        )
    files = [*(labels or ()), *(more_labels or ())]
    result = study.select(
        data,
        budget=budget,
        method=method,
        labels=files,
        classes=classes,
        rep=rep,
        agent=agent,
        out=out,
        seed=seed,
        unit=unit,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        **data_options,
    )
    show_selection(result)
    if len(result.picks):
        listed = shlex.join(map(str, [*files, out]))
        show_line(
            f"Next: fill in the labels in {out}, and run again with a new --out and\n"
            f"  --labels {listed}"
        )
