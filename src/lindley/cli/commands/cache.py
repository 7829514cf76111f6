"""`lindley cache`."""

from collections import defaultdict
from typing import Annotated, Literal

import typer
from rich.filesize import decimal

from lindley.cli._display import show_line, show_table


def cache(
    action: Annotated[Literal["list", "clear"], typer.Argument(help="What to do.")],
) -> None:
    """List or clear the cached vectors, curves and downloads.

    The cache lies in your user's cache folder, unless LINDLEY_CACHE names another. Clearing removes
    only Lindley's entries. Pretrained models are in Hugging Face's own cache.
    """
    from lindley.store import Cache

    store = Cache()
    entries = list(store.entries())
    total = decimal(sum(entry.n_bytes for entry in entries))
    if action == "clear":
        store.clear()
        show_line(f"Removed {total} from {store.folder}")
        return
    alike = defaultdict(list)
    for entry in entries:
        alike[entry.kind, entry.description].append(entry)
    rows = [
        (
            *names,
            decimal(sum(entry.n_bytes for entry in group)),
            f"{max(entry.written for entry in group):%Y-%m-%d %H:%M}",
        )
        for names, group in sorted(alike.items())
    ]
    if rows:
        show_table(("kind", "content", "size", "written"), rows, align="ll")
    show_line(f"{total} in {store.folder}")
