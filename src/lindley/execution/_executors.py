"""The two kinds of worker: processes on this machine, and those of a Dask scheduler."""

import os
import signal
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import wait
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, Union

from lindley.core.errors import InputError, LindleyError, LindleyWarning, require_extra
from lindley.core.files import cache_folder

if TYPE_CHECKING:
    from distributed import Client

    from lindley.execution._assignment import Assignment, RaisedWarnings

Scheduler: TypeAlias = Union[str, "Client"]
"""The address of a Dask scheduler, or a client of one."""

_CONNECT_SECONDS = 10
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
)


class ExecutorBrokenError(LindleyError):
    """The executor is of no more use, but this process can do the rest."""


class Future(Protocol):
    """What both kinds of executor give for an assignment."""

    def done(self) -> bool:
        """Whether `result` would return, or raise, at once."""

    def result(self) -> "RaisedWarnings":
        """What the worker had to say; its error is raised."""


class Executor(Protocol):
    """Workers that share the cache."""

    @property
    def local_jobs(self) -> int:
        """How many of them are known to be on this machine."""

    def submit(self, assignment: "Assignment") -> Future:
        """Have a worker carry it out, after those submitted before it have begun."""

    def cancel(self, futures: Sequence[Any]) -> None:
        """Give up those that are unfinished; the executor may then be of no more use."""

    def explained(self) -> AbstractContextManager[None]:
        """Turn the executor's own failures inside the block into Lindley's errors."""


@contextmanager
def process_executor(jobs: int) -> Iterator[Executor]:
    """Processes that share this one's cores. They start with the first assignment."""
    # Unlike the standard library's, these need no `__main__` guard in the user's script.
    from joblib.externals import loky

    stated = os.environ.get("OMP_NUM_THREADS", "")
    cores = min(loky.cpu_count(), int(stated)) if stated.isdecimal() else loky.cpu_count()
    threads = max(1, cores // jobs)
    environment = dict.fromkeys(_THREAD_VARIABLES, str(threads))
    environment["LINDLEY_CACHE"] = str(cache_folder().absolute())
    lifeline, held_end = Pipe(duplex=False)
    executor = loky.ProcessPoolExecutor(
        jobs, initializer=_follow_parent, initargs=(lifeline,), env=environment
    )

    def stop() -> None:
        held_end.close()
        executor.shutdown()

    with lifeline, warnings.catch_warnings():
        # loky replaces a worker whose memory has grown, as it does with wider inputs.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        try:
            yield _Processes(executor, stop, jobs, threads)
        finally:
            stop()


def _follow_parent(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end at once when it closes the pipe or is killed."""

    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@dataclass(frozen=True)
class _Processes:
    executor: Any
    stop: Callable[[], None]
    local_jobs: int
    threads: int

    def submit(self, assignment: "Assignment") -> Future:
        future: Future = self.executor.submit(assignment.carry_out, self.threads)
        return future

    def cancel(self, futures: Sequence[Any]) -> None:
        if not all(future.done() for future in futures):
            self.stop()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenExecutor as error:
            raise ExecutorBrokenError(
                "A worker process died, perhaps for lack of memory. The run goes on as one job."
            ) from error


@contextmanager
def dask_executor(scheduler: Scheduler) -> Iterator[Executor]:
    """The workers of a scheduler. A client of the user's own is left open."""
    require_extra("dask", "Running on a scheduler", "distributed")
    from distributed import Client

    if isinstance(scheduler, Client):
        yield _Cluster(scheduler)
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise InputError(
            f"The scheduler is {scheduler!r}; give an address such as tcp://127.0.0.1:8786, or "
            "a distributed.Client."
        )
    try:
        client = Client(  # type: ignore[no-untyped-call]
            scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Give the address that `dask "
            "scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        if not client.nthreads():  # type: ignore[no-untyped-call]
            message = f"The scheduler at {scheduler} has no workers yet; the run waits for one."
            warnings.warn(message, LindleyWarning, stacklevel=1)
        yield _Cluster(client)


@dataclass(frozen=True)
class _Cluster:
    client: "Client"
    local_jobs = 0

    def submit(self, assignment: "Assignment") -> Future:
        future: Future = self.client.submit(
            _carry_out_on_dask,
            assignment,
            key=f"lindley_{assignment.kind}-{uuid.uuid4().hex}",
            priority=-assignment.index,
        )
        return future

    def cancel(self, futures: Sequence[Any]) -> None:
        for future in futures:
            future.release()

    @contextmanager
    def explained(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm.core import CommClosedError

        resume = "Finished work is cached, so the same command goes on from there."
        try:
            yield
        except KilledWorker as error:
            raise LindleyError(
                "Several workers died on the same unit of work, perhaps for lack of memory. "
                f"Give them a higher --memory-limit. {resume}"
            ) from error
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise LindleyError(f"The connection to the scheduler was lost. {resume}") from error


def _carry_out_on_dask(assignment: "Assignment") -> "RaisedWarnings":
    from distributed import get_worker

    return assignment.carry_out(get_worker().state.nthreads)
