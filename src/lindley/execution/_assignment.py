"""A unit of work, and what a worker does with one."""

import gc
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from socket import gethostname
from typing import Any, TypeAlias

from lindley.core.digests import digest
from lindley.core.errors import LindleyError, LindleyWarning, notify
from lindley.core.threads import limited_threads
from lindley.execution._code import code_digest
from lindley.execution._progress import Advance
from lindley.execution._provenance import versions
from lindley.execution._staging import unpack
from lindley.store import Cache, Entry

_IDLE_SECONDS = 20
_PROGRESS_STEPS = 100

Raised: TypeAlias = tuple[str, type[Warning], str, int]
"""A warning in a worker: its message, category, file and line."""


@dataclass(frozen=True)
class WorkUnit:
    """A shard, a curve or a trial.

    Attributes:
        arguments: A few small values that tell it from the others of its kind.
        key: A digest of all that determines its entry; None if that cannot be cached.
        cost: The sum of what it reports to its `Advance`.
        description: What `lindley cache list` says of it.
    """

    arguments: tuple[Any, ...]
    key: str | None
    cost: float
    description: str

    def fetch(
        self, store: Cache, kind: str, compute: Callable[..., Entry], advance: Advance
    ) -> Entry:
        """Its entry, computed unless `store` has it."""
        if self.key is None:
            return compute(*self.arguments, advance)
        return store.fetch(
            kind, self.key, lambda: compute(*self.arguments, advance), self.description
        )


@dataclass(frozen=True)
class Assignment:
    """All that is sent to a worker. Its inputs, progress and result go through the cache folder.

    Attributes:
        scratch: The name of the run's scratch folder in the cache.
        installation: That of the process which made the unit's key.
        kind: Where in the cache the entry goes.
        payload: The function that computes the unit, from `pack`.
        index: The unit's place among those of its run.
        unit: What to compute.
    """

    scratch: str
    installation: Mapping[str, str]
    kind: str
    payload: bytes
    index: int
    unit: WorkUnit

    def carry_out(self, threads: int) -> list[Raised]:
        """Compute and store the unit, in a worker that may use so many threads."""
        with _worker.lock, warnings.catch_warnings(record=True, action="default") as raised:
            self._check_worker()
            store, unit = self._stored()
            with _worker.holding(self.payload, self._folder) as compute, limited_threads(threads):
                unit.fetch(store, self.kind, compute, self._reporter())
        return [(str(each.message), each.category, each.filename, each.lineno) for each in raised]

    def entry(self) -> Entry | None:
        """What the worker stored, unless it has been damaged since."""
        store, unit = self._stored()
        return store.get(self.kind, str(unit.key))

    @property
    def _folder(self) -> Path:
        return Cache().scratch_folder(self.scratch)

    def _stored(self) -> tuple[Cache, WorkUnit]:
        """An entry that cannot be cached is stored too, for as long as the run lasts."""
        if self.unit.key:
            return Cache(), self.unit
        return Cache(self._folder), replace(self.unit, key=digest(self.index))

    def _check_worker(self) -> None:
        own, asked = installation(), self.installation
        if differences := [
            f"{name} {own.get(name, 'missing')} there, {asked.get(name, 'missing')} here"
            for name in {**asked, **own}
            if own.get(name) != asked.get(name)
        ]:
            raise LindleyError(
                f"A worker on {gethostname()} has another installation ({'; '.join(differences)})"
                ". Start the workers again, from the environment that this command runs in."
            )
        if not self._folder.is_dir():
            raise LindleyError(
                f"A worker on {gethostname()} does not share this run's cache: its own is "
                f"{Cache().folder}. Set LINDLEY_CACHE to one shared folder, for the workers and "
                "for this command."
            )

    def _reporter(self) -> Advance:
        """Progress is written as a file's length, which a reader can never see half-written.

        Writing fails once the run has ended and removed its folder, which stops the unit.
        """
        file, done, written = self._folder / f"{self.index}.progress", 0.0, 0

        def advance(amount: float = 1, /) -> None:
            nonlocal done, written
            done += amount
            steps = int(_PROGRESS_STEPS * min(done / self.unit.cost, 1))
            if steps > written:
                with file.open("ab") as opened:
                    written = opened.truncate(steps)

        return advance


def relay(raised: Sequence[Raised]) -> None:
    """Raise a worker's notices and other warnings here, under this process's filters."""
    for message, category, file, line in raised:
        if category is LindleyWarning:
            notify(message)
        else:
            warnings.warn_explicit(message, category, file, line, registry=_relayed)


def shares_done(folder: Path) -> Iterator[tuple[int, float]]:
    """The index of each unit that workers have begun, and how far they have come."""
    for file in folder.glob("*.progress"):
        yield int(file.stem), file.stat().st_size / _PROGRESS_STEPS


@cache
def installation() -> dict[str, str]:
    """What cache keys take for granted, and every worker must therefore share."""
    return {**versions(), "Lindley's source": code_digest("lindley")[:8]}


class _WorkerState:
    """A worker's present function, with the model or the inputs that it has loaded."""

    def __init__(self) -> None:
        # Two units in one process would draw from each other's torch generator.
        self.lock = threading.Lock()
        self._computes: dict[Path, Callable[..., Entry]] = {}
        self._timer: threading.Timer | None = None

    @contextmanager
    def holding(self, payload: bytes, folder: Path) -> Iterator[Callable[..., Entry]]:
        """The function of that run. It is freed when idle, since a Dask worker outlives the run."""
        if self._timer:
            self._timer.cancel()
        if (compute := self._computes.get(folder)) is None:
            self._clear()
            compute = self._computes[folder] = unpack(payload, folder)
        try:
            yield compute
        finally:
            self._timer = threading.Timer(_IDLE_SECONDS, self._clear)
            self._timer.daemon = True
            self._timer.start()

    def _clear(self) -> None:
        if self._computes:
            self._computes.clear()
            gc.collect()  # A network is full of reference cycles.


_worker = _WorkerState()
_relayed: dict[Any, Any] = {}
