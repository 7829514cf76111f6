"""What `certify` and `estimate` share: the flags for their checks, and the step after a draw."""

import shlex
from dataclasses import replace
from pathlib import Path

from lindley.cli._display import show_line
from lindley.core.options import OPTIONS, Option

CHECK_OPTIONS = {
    "budget": Option("Draw this many random rows to check.", "B", int),
    "labels": replace(OPTIONS["labels"], help="People's labels so far, and then the checks."),
}


def show_next_step(labels: list[Path], out: Path) -> None:
    """Say how to go on from the checks in `out`."""
    show_line(
        f"Next: label every row of {out}, and run again with a new --out, no --budget, and\n"
        f"  --labels {shlex.join(map(str, [*labels, out]))}"
    )
