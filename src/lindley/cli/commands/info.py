"""`lindley info`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lindley.cli._data_options import data_flag
from lindley.cli._display import show_line
from lindley.cli._options import Unit


def info(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="A table with a column for each variable.")
    ],
    expressions: Annotated[
        list[str],
        typer.Argument(metavar="EXPRESSION", help='Such as "I[Rain; Sky=grey | Season]".'),
    ],
    weight: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Each row's count or probability. Default: 1 a row."),
    ] = None,
    belief: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|TABLE", help="The q of H_q: a column of weights, or a second table."
        ),
    ] = None,
    decimal: Annotated[str | None, data_flag("decimal")] = None,
    sheet: Annotated[str | None, data_flag("sheet")] = None,
    unit: Unit = "bits",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every digit.")] = False,
) -> None:
    """Compute entropies and information exactly, on a table of samples or counts.

    Put -- before an expression that starts with a minus.

    Example: lindley info titanic.csv "H(survived)" "I(survived; sex | pclass)"
    """
    from lindley.study.info import info

    values = info(
        table, *expressions, weight=weight, belief=belief, decimal=decimal, sheet=sheet, unit=unit
    )
    if as_json:
        typer.echo(json.dumps(values.to_dict()))
    else:
        show_line(str(values))
