"""`lindley embed`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lindley.cli._data_options import with_data_options
from lindley.cli._display import show_line
from lindley.cli._options import Data, Device, Force, Jobs, Rep, Scheduler, Seed


@with_data_options
def embed(
    data: Data,
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="An .npz for vectors and labels; an .npy or .safetensors for vectors.",
        ),
    ],
    rep: Rep = None,
    seed: Seed = 0,
    device: Device = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    force: Force = False,
    **data_options: Any,
) -> None:
    """Write the vectors of a data set, with labels, ids and groups, for other tools."""
    from lindley.study import embed as study

    result = study.embed(
        data,
        rep=rep,
        out=out,
        seed=seed,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        **data_options,
    )
    show_line(f"{result}\nWritten to {out}")
