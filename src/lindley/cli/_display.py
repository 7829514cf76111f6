"""Terminal output. Users' text is never read as markup or as control codes."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lindley.core.text import visible

_UNWRAPPED = 1000


def show_line(text: str = "") -> None:
    """Print a result to standard output."""
    Console().print(_plain(text), soft_wrap=True)


def show_problem(kind: str, message: str) -> None:
    """Print an error or a warning to standard error."""
    line = Text.assemble((f"{kind}: ", "bold"), _plain(message))
    Console(stderr=True).print(line, soft_wrap=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, align: str = "") -> None:
    """Print a table; `align` has `l` or `r` for each leading column, and the rest go right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, side in zip(header, align.ljust(len(header), "r"), strict=False):
        table.add_column(_plain(name), justify="left" if side == "l" else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(_plain, row))
    console = Console()
    (console if console.is_terminal else Console(width=_UNWRAPPED)).print(table)


def _plain(text: str) -> Text:
    return Text(visible(text))
