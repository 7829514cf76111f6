"""What `select` and `coreset` print."""

from typing import TYPE_CHECKING

from lindley.cli._display import show_line, show_table

if TYPE_CHECKING:
    from lindley.labelling import Selection


def show_selection(selection: "Selection") -> None:
    """Print the summary, which leads with any estimate, and the first picks."""
    from lindley.labelling import first_picks

    show_line(repr(selection))
    header, rows = first_picks(selection)
    if rows:
        show_line("")
        align = "".join("l" if name in ("id", "text", "label") else "r" for name in header)
        show_table(header, rows, align=align)
        more = len(selection.picks) - len(rows)
        show_line(f"... and {more:,} more\n" if more else "")
