"""`lindley forecast`."""

from typing import Annotated, Any

import typer

from lindley.cli import _options as options
from lindley.cli._data_options import with_data_options
from lindley.core.errors import InputError

_METHOD_HELP = "How the next labels are chosen: uniform or variance; by default like those so far."


@with_data_options
def forecast(
    data: options.Data,
    out: options.OutFolder,
    more_labels: options.MoreLabels = None,
    labels: options.Labels = None,
    target: options.Targets = None,
    sizes: Annotated[
        str | None,
        typer.Option(
            metavar="N,N",
            help="The numbers of labels to forecast for: at most ten times those in hand.",
        ),
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help=_METHOD_HELP)] = None,
    rep: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help=f"Repeat to compare. {options.REPRESENTATION_HELP}"),
    ] = None,
    agent: Annotated[str, typer.Option(metavar="NAME", help="The learner: gp or linear.")] = "gp",
    seed: options.Seed = 0,
    unit: options.Unit = "bits",
    device: options.Device = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    **data_options: Any,
) -> None:
    """Forecast the accuracy with more labels, and how many a target needs.

    It needs no test set. The labels in hand may be picked or random, and must be classes.

    Example: lindley forecast tickets.csv --labels labels.csv --target 0.9 --out runs/forecast
    """
    from lindley.cli._forecast_summary import show_forecast
    from lindley.study import forecast as study

    result = study.forecast(
        data,
        labels=options.label_files(labels, more_labels),
        target=target,
        sizes=None if sizes is None else _parse_sizes(sizes),
        method=method,
        rep=rep,
        agent=agent,
        seed=seed,
        unit=unit,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        out=out,
        force=force,
        **data_options,
    )
    show_forecast(result.run, out)


def _parse_sizes(text: str) -> list[int]:
    try:
        return list(map(int, text.split(",")))
    except ValueError:
        raise InputError(
            f"--sizes is {text!r}; give whole numbers with commas, such as 1000,4000."
        ) from None
