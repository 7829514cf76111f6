"""`lindley certify`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from lindley.cli import _options as options
from lindley.cli._display import show_line


def certify(
    predictions: Annotated[
        Path,
        typer.Argument(
            metavar="PREDICTIONS", help="A table with predicted and confidence, from any model."
        ),
    ],
    max_error: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of all labels that may be wrong.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE.csv", help="The file for the checks, or for the labels.")
    ],
    more_labels: options.MoreLabels = None,
    budget: Annotated[
        int | None, typer.Option(metavar="B", help="Draw this many random rows to check.")
    ] = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="People's labels so far, and then the checks."),
    ] = None,
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Accept a model's labels wherever random checks bound the share of wrong ones.

    Run it twice: with --budget, to draw the rows that a person must check, and then with the
    filled-in checks as --labels, to write the certified labels.

    Example: lindley certify predictions.csv --max-error 0.05 --budget 500 --out checks.csv
    """
    import lindley

    files = options.label_files(labels, more_labels)
    result = lindley.certify(
        predictions,
        max_error=max_error,
        budget=budget,
        labels=files,
        out=out,
        seed=seed,
        force=force,
    )
    show_line(repr(result))
    if budget is None:
        to_do = "; fill in those that are blank" * bool(result.summary["n_blank"])
        show_line(f"The labels are in {out}{to_do}.")
    elif result.summary["tolerance"] is not None:
        show_line(
            f"Next: label every row of {out}, and run again with a new --out, no --budget, and\n"
            f"  --labels {shlex.join(map(str, [*files, out]))}"
        )
