"""Progress bars, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from rich import progress
from rich.console import Console

Advance: TypeAlias = Callable[[float], None]


@contextmanager
def progress_bar(description: str, total: float, *, show: bool) -> Iterator[Advance]:
    """Yield a function that records work done, in the units of `total`."""
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        disable=not show,
        redirect_stdout=False,
        speed_estimate_period=600,
    ) as bars:
        task = bars.add_task(description, total=total)
        yield lambda amount: bars.advance(task, amount)
