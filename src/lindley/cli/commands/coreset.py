"""`lindley coreset`."""

from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import OUT_PICKS, command
from lindley.cli._selection_summary import show_selection
from lindley.core.options import Option


@command(
    budget=Option("How many rows to keep.", "B", int),
    method=Option("How to pick: {label_aware_methods}, or a method of select.", "NAME"),
    clean=Option("First drop, and list, the rows with suspect labels.", type=bool),
    out=OUT_PICKS,
    subset=Option("Also write the kept rows, in the format of DATA.", "PATH", Path),
)
def coreset(out: Path, subset: Path | None, clean: bool, **options: Any) -> None:
    """Choose the labelled rows that are most worth keeping.

    The default method reads every label, so it saves training data, and not labelling.

    Example: lindley coreset mnist.npz --rep edges --budget 150 --out picks.csv
    """
    from lindley.study.coreset import dropped_file

    show_selection(lindley.coreset(out=out, subset=subset, clean=clean, **options))
    show_line(
        f"The picks are in {out}" + (f", and the rows themselves in {subset}" if subset else "")
    )
    if clean:
        show_line(f"The dropped rows are in {dropped_file(out)}, most suspect first")
