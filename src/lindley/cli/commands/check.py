"""`lindley check`."""

from typing import Annotated

import typer

from lindley.cli._display import show_line
from lindley.cli._options import Seed, Unit


def check(
    claim: Annotated[
        str, typer.Argument(metavar="CLAIM", help='Such as "I[X; Y=1] == I[Y=1; X]".')
    ],
    tables: Annotated[int, typer.Option(metavar="N", help="How many random tables to try.")] = 2000,
    seed: Seed = 0,
    unit: Unit = "bits",
) -> None:
    """Search small tables for a counter-example to an identity or inequality.

    A claim joins expressions with ==, <=, >=, < or >. A small letter, such as y, is an outcome of
    the variable Y. Either verdict exits with 0.

    Example: lindley check "H(X | y) <= H(X)"
    """
    from lindley.study.check import check

    show_line(str(check(claim, tables=tables, seed=seed, unit=unit)))
