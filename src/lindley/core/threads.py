"""Sharing the cores among threads, and keeping small matrix products on one.

NumPy and SciPy each bring a BLAS whose idle threads spin. Many small calls that alternate between
the two, or that share the cores with another program, ran ten times slower than on one thread.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event
from typing import TypeVar

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before the controller looks for it
from threadpoolctl import ThreadpoolController, threadpool_limits

_WORTH_THREADS = 5e8
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# In a thread of `thread_pool`: its share of the cores, those of the whole pool, and whether each
# pool above it is closed.
_share: ContextVar[int | None] = ContextVar("share", default=None)
_whole: ContextVar[int | None] = ContextVar("whole", default=None)
_closed: ContextVar[tuple[Event, ...]] = ContextVar("closed", default=())
# The limit that we have set, which a BLAS that threadpoolctl cannot see does not report back.
_limit: ContextVar[int | None] = ContextVar("limit", default=None)


@contextmanager
def threads_for(multiplications: float) -> Iterator[None]:
    """Use one BLAS thread inside the block, unless each call in it has that much work to do."""
    # Every step of a fit passes here, so this is where a thread learns of Ctrl+C.
    if any(each.is_set() for each in _closed.get()):
        raise CancelledError
    if multiplications >= _WORTH_THREADS:
        yield
        return
    with _controller().limit(limits=1, user_api="blas"), _setting(_limit, 1):
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Use one BLAS thread inside the block, or the function that this decorates."""
    with threads_for(0):
        yield


@contextmanager
def thread_pool(
    work: Callable[[_Item], _Result], n_threads: int
) -> Iterator[Callable[[_Item], Future[_Result]]]:
    """What starts `work` on an item, in one of so many threads, which share the cores.

    Work that is unfinished at the end of the block is given up.
    """
    whole, closed = allowed_threads(), Event()

    def in_thread(item: _Item) -> _Result:
        _share.set(max(1, whole // n_threads))
        _whole.set(whole)
        _closed.set((*_closed.get(), closed))
        with one_thread():  # MKL's limit holds only for the thread that set it.
            return work(item)

    with one_thread():
        pool = ThreadPoolExecutor(n_threads)
        try:
            yield lambda item: pool.submit(copy_context().run, in_thread, item)
        finally:
            closed.set()
            pool.shutdown(cancel_futures=True)


@contextmanager
def whole_pool() -> Iterator[None]:
    """Let a thread of `thread_pool` use the cores of the others, while those wait for it."""
    with _setting(_share, _whole.get()):
        yield


@contextmanager
def in_parallel(
    work: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Iterator[Iterator[_Result]]:
    """`map(work, items)`, on a thread for each that BLAS has; BLAS keeps them if items are fewer.

    Only a few results are computed ahead, which bounds the memory.
    """
    if len(items) < 2 or not 1 < (threads := allowed_threads()) <= len(items):
        yield map(work, items)
        return

    def in_order() -> Iterator[_Result]:
        begun = deque(map(start, items[:threads]))
        for item in items[threads:]:
            begun.append(start(item))
            yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()

    with thread_pool(work, threads) as start:
        yield in_order()


def for_each(work: Callable[[_Item], None], items: Sequence[_Item]) -> None:
    """Do `work` on all the items, `in_parallel`. Each must write to a place of its own."""
    with in_parallel(work, items) as done:
        list(done)


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """Give BLAS, OpenMP and torch, as far as they are loaded, so many threads inside the block."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        stack.enter_context(threadpool_limits(threads))
        stack.enter_context(_setting(_limit, threads))
        yield


def allowed_threads() -> int:
    """As many as BLAS has, so that a worker's share and `OMP_NUM_THREADS` limit our own too."""
    if share := _share.get():
        return share
    libraries = _controller().info()
    counts = [int(each["num_threads"]) for each in libraries]
    if not any(each["user_api"] == "blas" for each in libraries):  # It is Apple's Accelerate.
        from joblib import cpu_count

        stated = os.environ.get("OMP_NUM_THREADS", "")
        counts.append(_limit.get() or (int(stated) if stated.isdecimal() else 0) or cpu_count())
    return min(counts)


@contextmanager
def _setting(variable: ContextVar[int | None], value: int | None) -> Iterator[None]:
    earlier = variable.set(value)
    try:
        yield
    finally:
        variable.reset(earlier)


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
