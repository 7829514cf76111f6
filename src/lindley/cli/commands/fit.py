"""`lindley fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lindley.cli import _options as options
from lindley.cli._data_options import with_data_options
from lindley.cli._display import show_line


@with_data_options
def fit(
    data: options.Data,
    out: Annotated[Path, typer.Option(metavar="MODEL.lindley", help="The file for the model.")],
    more_labels: options.MoreLabels = None,
    labels: options.Labels = None,
    rep: options.Rep = None,
    agent: options.Agent = "gp",
    seed: options.Seed = 0,
    unit: options.Unit = "bits",
    device: options.Device = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    **data_options: Any,
) -> None:
    """Learn from all the labels, and save the model.

    It prints the model's score on the test split, or an estimate if the data have none.

    Example: lindley fit tickets.csv --labels labels.csv --out tickets.lindley
    """
    import lindley

    model = lindley.fit(
        data,
        labels=options.label_files(labels, more_labels),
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
    show_line(f"{model}\nThe model is in {out}")
