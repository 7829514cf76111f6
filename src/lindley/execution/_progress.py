"""Progress bars, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

_LONGEST_TITLE = 45


class Advance(Protocol):
    """What work tells of its progress."""

    def __call__(self, amount: float = 1, /) -> None:
        """Record that so much more is done."""


@contextmanager
def progress_bar(description: str, total: float, *, show: bool) -> Iterator[Advance]:
    """Yield a function that records work done, in the units of `total`."""
    if not show:
        yield lambda amount=1: None
        return
    from rich import console, progress

    description = "".join(each if each.isprintable() else "?" for each in description)
    if len(description) > _LONGEST_TITLE:
        # The end of a model's name holds its layer, which is what tells the bars apart.
        description = "..." + description[3 - _LONGEST_TITLE :]
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console.Console(stderr=True),
        redirect_stdout=False,
        speed_estimate_period=600,
    ) as bars:
        task = bars.add_task(description, total=total)
        yield lambda amount=1: bars.advance(task, amount)
