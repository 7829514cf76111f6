"""`lindley.label`: label in the browser."""

import sys
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Unpack

import polars as pl

from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.core.protocols import Agent
from lindley.core.threads import limited_threads
from lindley.datasets import DataOptions, Source
from lindley.execution import Runtime, Scheduler
from lindley.labelling import ClassNames, PriorSpecs, Workspace
from lindley.labelling.live import LiveSession, Monitor, open_answers
from lindley.representations import RepresentationSpec
from lindley.web._routes import Page
from lindley.web._server import loopback_socket, serving

_TURN_SECONDS = 0.0001


@documents_options
def label(
    data: Source,
    *,
    out: StrPath,
    labels: Any = None,
    classes: ClassNames = None,
    names: bool = True,
    prior: PriorSpecs = None,
    checks: float = 0.2,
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
        out: A CSV file that each answer is saved to. If it exists, labelling goes on from it.
        port: The port on this machine; by default, any that is free.
        no_browser: Print the page's address without opening it.
        agent: The learner: `gp` or `linear`, by name or with settings of your own.
    """
    runtime = Runtime(device, jobs, scheduler, progress)
    workspace = Workspace.open(
        data,
        labels,
        data_options,
        classes=classes,
        names=names,
        prior=prior,
        rep=rep,
        agent=agent,
        seed=seed,
        runtime=runtime,
    )
    with served(workspace, out, port, checks) as (session, address):
        try:
            print(f"Label at {address}\nAnswers are saved to {out}. Stop with Ctrl+C.", flush=True)
            if not no_browser:
                webbrowser.open(address)
            while True:
                time.sleep(1)
        except KeyboardInterrupt:
            print("\nYour answers are saved. Stopping...", flush=True)
    return session.labels.table()


@contextmanager
def served(
    workspace: Workspace, out: StrPath, port: int | None = None, checks: float = 0.2
) -> Iterator[tuple[LiveSession, str]]:
    """The session and its page's address, inside the block."""
    # The file and the port come first, since the vectors may take minutes.
    with open_answers(out, workspace.files) as file, loopback_socket(port) as socket:
        session = LiveSession(file, workspace, checks)
        with Monitor(session) as monitor, _taking_turns():
            page = Page(session, monitor, file.path)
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
