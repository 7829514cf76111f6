"""`lindley audit`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from lindley.cli import _options as options
from lindley.cli._data_options import with_data_options
from lindley.cli._display import show_line, show_table

_ROWS_SHOWN, _TEXT_SHOWN = 10, 40


@with_data_options
def audit(
    data: options.Data,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The file for the ranked rows.")],
    more_labels: options.MoreLabels = None,
    labels: options.Labels = None,
    own_probabilities: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Your own model's out-of-sample probabilities, in place of --rep and --agent: "
            "an .npy, or a table with a column for each class.",
        ),
    ] = None,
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
    """Find the labels that are likely to be wrong.

    It writes every labelled training row, most suspect first, and a report beside that file. Type
    your corrections into the column `label`, and pass the file as --labels.

    Example: lindley audit news.csv --out audit.csv
    """
    from lindley.reporting import content_of, top_rows
    from lindley.study import audit as study

    files = options.label_files(labels, more_labels)
    result = study.audit(
        data,
        labels=files,
        own_probabilities=own_probabilities,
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
    rows = [
        [
            _short(row["id"]),
            f"{row['chance_wrong']:.0%}",
            f"{row['score']:.1f}",
            *map(_short, (row["given"], row["suggested"], content_of(row))),
        ]
        for row in top_rows(result).head(_ROWS_SHOWN).iter_rows(named=True)
    ]
    show_table(["id", "wrong", unit, "given", "suggested", ""], rows, align="lrrlll")
    show_line(
        f"\n{result}\nAll rows are in {out}, and the report is {study.report_file(out)}\n"
        "Next: fill in `label` for the rows that you check. Then audit, select, coreset and fit "
        f"take\n  --labels {shlex.join(map(str, [*files, out]))}"
    )


def _short(cell: str | None) -> str:
    text = " ".join((cell or "").split())
    return text if len(text) <= _TEXT_SHOWN else f"{text[: _TEXT_SHOWN - 3]}..."
