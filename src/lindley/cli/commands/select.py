"""`lindley select`."""

import shlex
from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import (
    OUT_PICKS,
    command,
)
from lindley.cli._selection_summary import show_selection
from lindley.core.errors import InputError
from lindley.core.options import Option


@command(
    budget=Option("How many rows to pick. Without it, only the estimate is shown.", "B", int),
    method=Option("How to pick: {label_free_methods}.", "NAME"),
    find=Option("Pick the rows likeliest to be this class.", "CLASS"),
    out=OUT_PICKS,
    tasks=Option(
        "Also write tasks: FILE.json for Label Studio, FILE.jsonl for doccano.", "FILE", Path
    ),
)
def select(labels: list[Path], tasks: Path | None, out: Path | None = None, **options: Any) -> None:
    """Choose the unlabelled rows that are most worth labelling next.

    Fill in the column `label` of the picks, and pass the file as --labels in the next round.

    Example: lindley select tickets.csv --budget 30 --labels round1.csv --out round2.csv
    """
    from lindley.labelling import interface_file

    if out is None and options["budget"] is not None:
        raise InputError("Give --out FILE.csv, for the picks.")
    result = lindley.select(out=out, labels=labels, tasks=tasks, **options)
    show_selection(result)
    if len(result.picks) and tasks is not None:
        tool = "doccano"
        if tasks.suffix.lower() == ".json":
            tool = f"Label Studio, with the labelling interface in {interface_file(tasks)}"
        show_line(f"Next: import {tasks} into {tool}. Then add its export to --labels.")
    elif len(result.picks):
        listed = shlex.join(map(str, [*labels, out]))
        show_line(
            f"Next: fill in the labels in {out}, and run again with a new --out and\n"
            f"  --labels {listed}\n"
            "When you have enough, lindley fit takes the same data and --labels, and saves a model."
        )
