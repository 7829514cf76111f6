"""`lindley embed`."""

from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import command
from lindley.core.options import Option


@command(
    out=Option("An .npz for vectors and labels; an .npy or .safetensors for vectors.", "FILE", Path)
)
def embed(out: Path, **options: Any) -> None:
    """Write the vectors of a data set, with labels, ids and groups, for other tools."""
    result = lindley.embed(out=out, **options)
    show_line(f"{result}\nWritten to {out}")
