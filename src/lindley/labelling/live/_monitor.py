"""Refitting the whole agent in the background, as the labels change."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any, Self

from lindley.core.errors import collect_notices
from lindley.core.label_types import CLASSES
from lindley.core.seeds import stream
from lindley.core.threads import allowed_threads, limited_threads, thread_pool, whole_pool
from lindley.estimation import FEWEST_TO_FORECAST, Forecast, forecast
from lindley.labelling._progress import progress_figures
from lindley.labelling._workspace import Workspace
from lindley.labelling.live._session import LiveSession
from lindley.models import suspect_sentences

_POLL_SECONDS = 0.2
# A forecast takes many fits, so new labels renew it only once they have grown by this factor.
_GROWTH = 1.05


@dataclass(frozen=True)
class Progress:
    """The latest results.

    Attributes:
        n_labels: How many labels `figures` are of.
        figures: Those of `select`'s summary.
        forecast: It may be from somewhat fewer labels.
        n_suspects: Those that Review shows, if enough labels look wrong to hold the figures down.
        error: Why the last fit failed, if it did.
    """

    n_labels: int = 0
    figures: Mapping[str, Any] = field(default_factory=dict)
    forecast: Forecast | None = None
    n_suspects: int = 0
    error: str | None = None


class Monitor:
    """Keeps `progress` up with a session's labels, on a thread that runs in a `with` block."""

    def __init__(self, session: LiveSession) -> None:
        self.progress = Progress()
        self._session, self._stopped = session, threading.Event()
        self._finished: Workspace | None = None
        self._running = ExitStack()

    def __enter__(self) -> Self:
        # A fit gets one core, and the work is given up at the end of the block.
        self._running.enter_context(thread_pool(Monitor._run, allowed_threads()))(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._running.close()

    @property
    def is_busy(self) -> bool:
        """Whether `progress` is behind the labels."""
        return self._finished is not self._session.workspace

    def _run(self) -> None:
        # A collector shows each notice once. OpenMP has a limit for each thread that calls it.
        with collect_notices(), limited_threads(1):
            while not self._stopped.wait(_POLL_SECONDS):
                if (workspace := self._session.workspace) is self._finished:
                    continue
                try:
                    with whole_pool():
                        self._session.finish_encoding()
                    self._refit(workspace)
                except Exception as error:  # noqa: BLE001 - it is shown, and labelling goes on
                    self.progress = Progress(error=str(error) or repr(error))
                self._finished = workspace

    def _refit(self, workspace: Workspace) -> None:
        combined, n_labels = workspace.with_votes_combined(), len(workspace.labels.labelled)
        figures, last = progress_figures(combined), self.progress.forecast
        is_held_down = workspace.has_enough_to_audit and suspect_sentences(figures)
        n_suspects = len(self._session.suspects()) if is_held_down else 0
        self.progress = Progress(n_labels, figures, last, n_suspects)
        if last is None or not 1 < n_labels / last.measured[-1].n < _GROWTH:
            self.progress = replace(self.progress, forecast=_forecast(combined))


def _forecast(workspace: Workspace) -> Forecast | None:
    """The forecast for further picks; None without classes, and while there is no estimate."""
    labels, agent, seed = workspace.labels, workspace.agent, workspace.learner.seed
    if len(labels.labelled) < FEWEST_TO_FORECAST or labels.n_distinct < 2:
        return None
    if workspace.label_type is not CLASSES or workspace.calibrated[1]["estimated_accuracy"] is None:
        return None
    return forecast(agent, workspace.pool_predictions, will_pick=True, rng=stream(seed, "forecast"))
