"""`lindley.label`: label in the browser."""

import sys
import time
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Unpack

import polars as pl

from lindley.core.files import StrPath
from lindley.core.protocols import Agent
from lindley.core.threads import limited_threads
from lindley.datasets import DataOptions, Source
from lindley.execution import Scheduler
from lindley.labelling import label_sources
from lindley.labelling.live import LiveSession, Monitor, open_answers
from lindley.representations import RepresentationSpec
from lindley.study.fit import fit
from lindley.web._routes import Page
from lindley.web._server import loopback_socket, serving

_TURN_SECONDS = 0.0001


def label(
    data: Source,
    *,
    out: StrPath,
    labels: Any = None,
    classes: str | Sequence[object] | None = None,
    port: int | None = None,
    no_browser: bool = False,
    rep: RepresentationSpec = None,
    agent: str | Agent = "gp",
    seed: int = 0,
    device: str | None = None,
    jobs: int = 1,
    scheduler: Scheduler | None = None,
    progress: bool = True,
    **data_options: Unpack[DataOptions],
) -> pl.DataFrame:
    """Serve the labelling page until an interrupt, such as Ctrl+C; then return every label.

    Args:
        data: Whatever `lindley.load` takes. Rows with a blank label are the pool.
        out: A CSV file that each answer is saved to. If it exists, labelling goes on from it.
        labels: Earlier labels, as for `select`, oldest first.
        classes: The labels to expect, as a list or separated by commas. The page can add others.
        port: The port on this machine; by default, any that is free.
        no_browser: Print the page's address without opening it.
        rep: One representation, such as `tfidf` or `hf:facebook/dinov2-small`.
        agent: The learner: `gp` or `linear`, by name or with settings of your own.
        seed: Fixes every random choice.
        device: Where encoders run, such as `cuda`.
        jobs: How many processes share an encoder's work on this machine.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`, for that work.
        progress: Show progress bars while the vectors are computed.
        **data_options: How to read `data`.
    """
    settings = {"rep": rep, "agent": agent, "seed": seed, "device": device}
    runtime = {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    page = served(data, out, labels, port, classes=classes, **settings, **runtime, **data_options)
    with page as (session, address):
        try:
            print(f"Label at {address}\nAnswers are saved to {out}. Stop with Ctrl+C.", flush=True)
            if not no_browser:
                webbrowser.open(address)
            while True:
                time.sleep(1)
        except KeyboardInterrupt:
            print("\nYour answers are saved. Stopping...", flush=True)
    return session.labels


@contextmanager
def served(
    data: Source, out: StrPath, labels: Any = None, port: int | None = None, **settings: Any
) -> Iterator[tuple[LiveSession, str]]:
    """The session and its page's address, inside the block; `settings` are those of `Session`."""
    read = [data, settings.get("test"), settings.get("rep"), *label_sources(labels)]
    # The file and the port come first, since the vectors may take minutes.
    with open_answers(out, read) as file, loopback_socket(port) as socket:
        session = LiveSession(file, data, labels, **settings)
        shared = {
            key: settings[key] for key in ("rep", "agent", "seed", "device") if key in settings
        }
        with _taking_turns(), Monitor(lambda: session.snapshot) as monitor:
            page = Page(session, monitor, file.path, partial(fit, progress=False, **shared))
            with serving(page.routes(), socket) as address:
                yield session, address


@contextmanager
def _taking_turns() -> Iterator[None]:
    """Keep a fit on another thread from holding up an answer.

    BLAS runs one threaded call at a time. And by default, an answer would wait up to 5 ms for the
    interpreter after each of its dozens of calls into NumPy and polars.
    """
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_TURN_SECONDS)
    try:
        with limited_threads(1):
            yield
    finally:
        sys.setswitchinterval(usual)
