"""`lindley check`."""

from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import command
from lindley.core.options import Option


@command(
    claim=Option('Such as "I[X; Y=1] == I[Y=1; X]".', "CLAIM"),
    tables=Option("How many random tables to try.", "N", int),
)
def check(**options: Any) -> None:
    """Search small tables for a counter-example to an identity or inequality.

    A claim joins expressions with ==, <=, >=, < or >. A small letter, such as y, is an outcome of
    the variable Y. Either verdict exits with 0.

    Example: lindley check "H(X | y) <= H(X)"
    """
    show_line(str(lindley.check(**options)))
