"""What `select` and `coreset` print."""

from typing import TYPE_CHECKING

from lindley.cli._display import show_line, show_table

if TYPE_CHECKING:
    from lindley.labelling import Selection


def show_selection(selection: "Selection") -> None:
    """Print the first picks, and the summary."""
    from lindley.labelling import first_picks

    header, rows = first_picks(selection)
    if rows:
        align = "".join("l" if name in ("id", "text", "label") else "r" for name in header)
        show_table(header, rows, align=align)
        more = len(selection.picks) - len(rows)
        show_line(f"... and {more:,} more\n" if more else "")
    show_line(repr(selection))
