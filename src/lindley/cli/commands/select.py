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
    Labels,
    MoreLabels,
    OutPicks,
    Rep,
    Scheduler,
    Seed,
    Unit,
    label_files,
)
from lindley.cli._selection_summary import show_selection


@with_data_options
def select(
    data: Data,
    budget: Annotated[int, typer.Option(metavar="B", help="How many rows to pick.")],
    out: OutPicks,
    more_labels: MoreLabels = None,
    labels: Labels = None,
    tasks: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also write tasks: FILE.json for Label Studio, FILE.jsonl for doccano.",
        ),
    ] = None,
    classes: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="The labels to expect. Any other gets a warning."),
    ] = None,
    method: Annotated[
        str,
        typer.Option(metavar="NAME", help="How to pick: {label_free_methods}."),
    ] = "variance",
    find: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Pick the rows likeliest to be this class.")
    ] = None,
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
    """Choose the unlabelled rows that are most worth labelling next.

    Fill in the column `label` of the picks, and pass the file as --labels in the next round.

    Example: lindley select tickets.csv --budget 30 --labels round1.csv --out round2.csv
    """
    from lindley.labelling import interface_file
    from lindley.study import select as study

    files = label_files(labels, more_labels)
    result = study.select(
        data,
        budget=budget,
        method=method,
        find=find,
        labels=files,
        classes=classes,
        rep=rep,
        agent=agent,
        out=out,
        tasks=tasks,
        seed=seed,
        unit=unit,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        **data_options,
    )
    show_selection(result)
    if len(result.picks) and tasks is not None:
        tool = "doccano"
        if tasks.suffix.lower() == ".json":
            tool = f"Label Studio, with the labelling interface in {interface_file(tasks)}"
        show_line(f"Next: import {tasks} into {tool}. Then add its export to --labels.")
    elif len(result.picks):
        listed = shlex.join(map(str, [*files, out]))
        show_line(
            f"Next: fill in the labels in {out}, and run again with a new --out and\n"
            f"  --labels {listed}\n"
            "When you have enough, lindley fit takes the same data and --labels, and saves a model."
        )
