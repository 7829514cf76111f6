"""The one runner of units of work: cached by key, and computed here, on local cores or on Dask."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from lindley.core.errors import InputError, notify
from lindley.core.threads import allowed_threads, thread_pool
from lindley.execution._assignment import Assignment, WorkUnit, installation, relay, shares_done
from lindley.execution._executors import Cluster, Processes, Scheduler
from lindley.execution._progress import Advance, progress_bar
from lindley.execution._staging import pack
from lindley.store import Cache, Entry

_POLL_SECONDS = 0.2


@dataclass(eq=False)
class Runtime:
    """Where a command's work runs. Its workers exist inside a `with` block; outside, this process.

    Blocks may be nested, and then share the workers of the outermost.

    Attributes:
        device: Where encoders and networks run, such as `cuda`.
        jobs: How many processes share the work on this machine.
        scheduler: The address of a Dask scheduler, or a client of one, to do the work.
        progress: Whether to show progress bars.
    """

    device: str | None = None
    jobs: int = 1
    scheduler: Scheduler | None = None
    progress: bool = True
    _executor: Processes | Cluster | None = field(default=None, init=False)
    _open_blocks: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.jobs, int | np.integer) or self.jobs < 1:
            raise InputError(f"--jobs is {self.jobs!r}; give a whole number from 1 up.")
        if self.scheduler is not None and self.jobs > 1:
            raise InputError(
                "Give --jobs or --scheduler, not both: a scheduler has its own workers."
            )

    def __enter__(self) -> Self:
        if not self._open_blocks and self.scheduler is not None:
            self._executor = Cluster(self.scheduler)
        elif not self._open_blocks and self.jobs > 1:
            self._executor = Processes(int(self.jobs))
        self._open_blocks += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._open_blocks -= 1
        if not self._open_blocks and self._executor:
            self._executor.close()
            self._executor = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker that finds a shard damaged extracts it by itself.
        return Runtime, (self.device, 1, None, False)

    def bar(self, title: str, total: float) -> AbstractContextManager[Advance]:
        """A progress bar for work of this size, if there is any and bars are wanted."""
        return progress_bar(title, total, show=self.progress and total > 0)

    @property
    def local_jobs(self) -> int:
        """How many processes of this machine compute at once; 0 with a scheduler."""
        return self._executor.local_jobs if self._executor else 1

    def run(
        self,
        kind: str,
        compute: Callable[..., Entry],
        units: Sequence[WorkUnit],
        title: str = "",
        *,
        most_at_once: int = 1,
    ) -> list[Entry]:
        """Each unit's entry, from the cache or computed, with its arrays in memory.

        Args:
            kind: Where in the cache the entries lie.
            compute: Called with a unit's arguments and an `Advance`. A worker gets one copy for
                all its units, so a bound method can share inputs between them. The messages
                under `notices` in the facts of its entry are raised whenever that is used.
            units: What to compute, in order.
            title: For the progress bar.
            most_at_once: How many units this process may compute in threads, if it has the cores.
        """
        cache, entries = Cache(), {}
        for index, unit in enumerate(units):
            if unit.key and (entry := cache.get(kind, unit.key)):
                entries[index] = _in_memory(entry)
        missing = {index: unit for index, unit in enumerate(units) if index not in entries}
        cost = sum(unit.cost for unit in missing.values())
        with self.bar(title, cost) as advance:
            # A lone unit is quicker here, with all the cores, but a cluster may have its device.
            if self._executor and (not self.local_jobs or min(self.local_jobs, len(missing)) > 1):
                for index, entry in _delegate(self._executor, kind, compute, missing, advance):
                    entries[index] = _in_memory(entry)

            def fetch(index: int) -> Entry:
                return _in_memory(units[index].fetch(cache, kind, compute, advance))

            left = [index for index in missing if index not in entries]
            entries.update(zip(left, _in_threads(fetch, left, most_at_once), strict=True))
        ordered = [entries[index] for index in range(len(units))]
        for entry in ordered:
            for notice in entry.facts.get("notices", ()):
                notify(notice)
        return ordered


def _in_threads(fetch: Callable[[int], Entry], indices: Sequence[int], most: int) -> list[Entry]:
    if (n_threads := min(most, len(indices), allowed_threads())) < 2:
        return list(map(fetch, indices))
    with thread_pool(fetch, n_threads) as start:
        entries = []
        for future in list(map(start, indices)):
            # Under polars' handler of Ctrl+C, an endless wait would never be interrupted.
            while wait([future], _POLL_SECONDS).not_done:
                pass
            entries.append(future.result())
    return entries


def _delegate(
    executor: Processes | Cluster,
    kind: str,
    compute: Callable[..., Entry],
    units: Mapping[int, WorkUnit],
    advance: Advance,
) -> Iterator[tuple[int, Entry]]:
    """The entries that the executor computes, in order, so that notices come as in a local run."""
    if not units:
        return
    futures: list[Any] = []
    with Cache().scratch() as folder, executor.watching(futures):
        assign = partial(Assignment, folder.name, installation(), kind, pack(compute, folder))
        assignments = [assign(index, unit) for index, unit in units.items()]
        futures += map(executor.submit, assignments)
        shown = 0.0
        for assignment, future in zip(assignments, futures, strict=True):
            while not future.done():
                time.sleep(_POLL_SECONDS)
                done = sum(units[each].cost * share for each, share in shares_done(folder))
                advance(done - shown)
                shown = done
            relay(future.result())
            if entry := assignment.entry():
                yield assignment.index, entry
        advance(sum(unit.cost for unit in units.values()) - shown)


def _in_memory(entry: Entry) -> Entry:
    """A copy, since a sweep has more entries than a process may have files open."""
    return Entry({name: np.array(array) for name, array in entry.arrays.items()}, entry.facts)
