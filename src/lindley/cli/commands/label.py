"""`lindley label`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from lindley.cli._data_options import with_data_options
from lindley.cli._display import show_line
from lindley.cli._options import (
    Data,
    Device,
    Jobs,
    Labels,
    MoreLabels,
    Rep,
    Scheduler,
    Seed,
    label_files,
)


@with_data_options
def label(
    data: Data,
    out: Annotated[
        Path,
        typer.Option(metavar="FILE.csv", help="Where your answers are saved, and resumed from."),
    ],
    more_labels: MoreLabels = None,
    labels: Labels = None,
    classes: Annotated[
        str | None, typer.Option(metavar="A,B", help="The labels to expect.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="The page's port. Default: any that is free.")
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the page's address without opening it.")
    ] = False,
    rep: Rep = None,
    agent: Annotated[str, typer.Option(metavar="NAME", help="The learner: gp or linear.")] = "gp",
    seed: Seed = 0,
    device: Device = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    **data_options: Any,
) -> None:
    """Label in the browser, with a model that learns from each answer.

    Example: lindley label tickets.csv --out labels.csv
    """
    from lindley import web

    files = label_files(labels, more_labels)
    labelled = web.label(
        data,
        out=out,
        labels=files,
        classes=classes,
        port=port,
        no_browser=no_browser,
        rep=rep,
        agent=agent,
        seed=seed,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        **data_options,
    )
    show_line(f"{len(labelled):,} row(s) have a label. To go on, run the same command again.")
    if out.exists():
        show_line(f"Other commands take them with --labels {shlex.join(map(str, [*files, out]))}")
