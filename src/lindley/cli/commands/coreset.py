"""`lindley coreset`."""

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
def coreset(
    data: Data,
    budget: Annotated[int, typer.Option(metavar="B", help="How many rows to keep.")],
    out: OutPicks,
    more_labels: MoreLabels = None,
    labels: Labels = None,
    subset: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Also write the kept rows, in the format of DATA."),
    ] = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="How to pick: {label_aware_methods}, or a method of select."
        ),
    ] = "lift",
    rep: Rep = None,
    agent: Agent = "gp",
    clean: Annotated[
        bool, typer.Option("--clean", help="First drop, and list, the rows with suspect labels.")
    ] = False,
    seed: Seed = 0,
    unit: Unit = "bits",
    device: Device = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    force: Force = False,
    **data_options: Any,
) -> None:
    """Choose the labelled rows that are most worth keeping.

    The default method reads every label, so it saves training data, and not labelling.

    Example: lindley coreset mnist.npz --rep edges --budget 150 --out picks.csv
    """
    from lindley.study import coreset as study

    result = study.coreset(
        data,
        budget=budget,
        method=method,
        labels=label_files(labels, more_labels),
        rep=rep,
        agent=agent,
        clean=clean,
        out=out,
        subset=subset,
        seed=seed,
        unit=unit,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        **data_options,
    )
    show_selection(result)
    show_line(
        f"The picks are in {out}" + (f", and the rows themselves in {subset}" if subset else "")
    )
    if clean:
        show_line(f"The dropped rows are in {study.dropped_file(out)}, most suspect first")
