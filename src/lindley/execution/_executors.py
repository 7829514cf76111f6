"""The two kinds of worker: processes on this machine, and those of a Dask scheduler."""

import os
import signal
import threading
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import wait
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from lindley.core.errors import InputError, LindleyError, LindleyWarning, require_extra
from lindley.core.files import cache_folder
from lindley.execution._assignment import Assignment, Raised

if TYPE_CHECKING:
    from distributed import Client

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


class Processes:
    """Processes that share this one's cores. They start with the first assignment."""

    def __init__(self, jobs: int) -> None:
        # Unlike the standard library's, these need no `__main__` guard in the user's script.
        from joblib.externals import loky

        stated = os.environ.get("OMP_NUM_THREADS", "")
        cores = min(loky.cpu_count(), int(stated)) if stated.isdecimal() else loky.cpu_count()
        self.local_jobs, self._threads = jobs, max(1, cores // jobs)
        environment = dict.fromkeys(_THREAD_VARIABLES, str(self._threads))
        environment["LINDLEY_CACHE"] = str(cache_folder().absolute())
        self._workers_end, self._own_end = Pipe(duplex=False)
        self._pool = loky.ProcessPoolExecutor(
            jobs, initializer=_follow_parent, initargs=(self._workers_end,), env=environment
        )

    def submit(self, assignment: Assignment) -> Any:
        return self._pool.submit(assignment.carry_out, self._threads)

    @contextmanager
    def watching(self, futures: Sequence[Any]) -> Iterator[None]:
        """After the block, give up unfinished work. A process that dies does not end the run."""
        try:
            with warnings.catch_warnings():
                # loky replaces a worker whose memory has grown, as it does with wider inputs.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                yield
        except BrokenExecutor:
            self.close()
            died = "A worker process died, perhaps for lack of memory. The run goes on as one job."
            warnings.warn(died, LindleyWarning, stacklevel=1)
        finally:
            if not all(future.done() for future in futures):
                self.close()

    def close(self) -> None:
        self.local_jobs = 1
        self._own_end.close()
        self._pool.shutdown()
        self._workers_end.close()


def _follow_parent(pipe: Any) -> None:
    """Leave Ctrl-C to the parent, and end at once when it closes the pipe or is killed."""

    def watch() -> None:
        wait([pipe])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class Cluster:
    """The workers of a Dask scheduler. A client of the user's own is left open."""

    local_jobs = 0

    def __init__(self, scheduler: Scheduler) -> None:
        require_extra("dask", "Running on a scheduler", "distributed")
        from distributed import Client

        self._is_own = not isinstance(scheduler, Client)
        self._client: Any = _connect(scheduler) if self._is_own else scheduler

    def submit(self, assignment: Assignment) -> Any:
        key = f"lindley_{assignment.kind}-{uuid.uuid4().hex}"
        return self._client.submit(_carry_out, assignment, key=key, priority=-assignment.index)

    @contextmanager
    def watching(self, futures: Sequence[Any]) -> Iterator[None]:
        """After the block, give up unfinished work. Dask's own failures are explained."""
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
        finally:
            for future in futures:
                future.release()

    def close(self) -> None:
        if self._is_own:
            self._client.close()


def _connect(address: object) -> Any:
    from distributed import Client

    example = "such as tcp://127.0.0.1:8786"
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"The scheduler is {address!r}; give a Client or an address {example}.")
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that `dask "
            f"scheduler` prints, {example}."
        ) from error
    if not client.nthreads():
        message = f"The scheduler at {address} has no workers yet; the run waits for one."
        warnings.warn(message, LindleyWarning, stacklevel=1)
    return client


def _carry_out(assignment: Assignment) -> list[Raised]:
    from distributed import get_worker

    return assignment.carry_out(get_worker().state.nthreads)
