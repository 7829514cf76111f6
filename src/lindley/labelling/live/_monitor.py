"""Refitting the whole agent in the background, as the labels change."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from lindley.core.errors import collect_notices
from lindley.core.threads import limited_threads
from lindley.estimation import Forecast
from lindley.labelling.live._snapshot import Snapshot

_POLL_SECONDS = 0.2
# While answers keep coming, a forecast is renewed once the labels have grown by this factor.
_GROWTH = 1.1


@dataclass(frozen=True)
class Progress:
    """The latest results.

    Attributes:
        snapshot: The labels that `figures` are of; None before the first fit.
        figures: Those of `select`'s summary.
        forecast: It may be from somewhat fewer labels.
        error: Why the last fit failed, if it did.
    """

    snapshot: Snapshot | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    forecast: Forecast | None = None
    error: str | None = None


class Monitor:
    """Keeps `progress` up with the `current` labels, on a thread that runs in a `with` block."""

    def __init__(self, current: Callable[[], Snapshot]) -> None:
        self.progress = Progress()
        self._current, self._stopped = current, threading.Event()
        self._finished: Snapshot | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join()

    @property
    def is_busy(self) -> bool:
        """Whether `progress` is behind the labels."""
        return self._finished is not self._current()

    def _run(self) -> None:
        # A collector shows each notice once. OpenMP has a limit for each thread that calls it.
        with collect_notices(), limited_threads(1):
            while not self._stopped.wait(_POLL_SECONDS):
                if (snapshot := self._current()) is self._finished:
                    continue
                try:
                    self._refit(snapshot)
                except Exception as error:  # noqa: BLE001 - it is shown, and labelling goes on
                    self.progress = Progress(snapshot, error=str(error) or repr(error))
                    self._finished = snapshot

    def _refit(self, snapshot: Snapshot) -> None:
        last = self.progress.forecast
        self.progress = Progress(snapshot, snapshot.figures(), last)
        is_due = last is None or snapshot.n_labels >= _GROWTH * last.measured[-1].n
        if (is_due or snapshot is self._current()) and not self._stopped.is_set():
            self.progress = replace(self.progress, forecast=snapshot.forecast())
            self._finished = snapshot
