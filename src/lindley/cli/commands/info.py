"""`lindley info`."""

from json import dumps
from pathlib import Path
from typing import Any

import typer

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import command
from lindley.core.options import Option


@command(
    table=Option("A table with a column for each variable.", "TABLE", Path),
    expressions=Option('Such as "I[Rain; Sky=grey | Season]".', "EXPRESSION", list[str]),
    weight=Option("Each row's count or probability. Default: 1 a row.", "COLUMN"),
    belief=Option("The q of H_q: a column of weights, or a second table.", "COLUMN|TABLE"),
    json=Option("Print JSON, with every digit.", type=bool),
    names=None,
)
def info(table: Path, expressions: list[str], *, json: bool = False, **options: Any) -> None:
    """Compute entropies and information exactly, on a table of samples or counts.

    Put -- before an expression that starts with a minus.

    Example: lindley info titanic.csv "H(survived)" "I(survived; sex | pclass)"
    """
    values = lindley.info(table, *expressions, **options)
    if json:
        typer.echo(dumps(values.to_dict()))
    else:
        show_line(str(values))
