"""Keeping small matrix products on one thread, and a worker on its share of the cores.

NumPy and SciPy each bring a BLAS whose idle threads spin. Many small calls that alternate between
the two, or that share the cores with another program, ran ten times slower than on one thread.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before the controller looks for it
from threadpoolctl import ThreadpoolController, threadpool_limits

_WORTH_THREADS = 5e8
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@contextmanager
def threads_for(multiplications: float) -> Iterator[None]:
    """Use one BLAS thread inside the block, unless each call in it has that much work to do."""
    if multiplications >= _WORTH_THREADS:
        yield
        return
    with _controller().limit(limits=1, user_api="blas"):
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Use one BLAS thread inside the block, or the function that this decorates."""
    with threads_for(0):
        yield


@contextmanager
def side_by_side(
    work: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Iterator[Iterator[_Result]]:
    """`map(work, items)`, on a thread for each that BLAS has; BLAS keeps them if items are fewer.

    Only a few results are computed ahead, which bounds the memory.
    """
    threads = allowed_threads()
    if not 1 < threads <= len(items):
        yield map(work, items)
        return

    def in_order() -> Iterator[_Result]:
        begun = deque(pool.submit(work, item) for item in items[:threads])
        for item in items[threads:]:
            begun.append(pool.submit(work, item))
            yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()

    with one_thread(), ThreadPoolExecutor(threads) as pool:
        yield in_order()


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """Give BLAS, OpenMP and torch, as far as they are loaded, so many threads inside the block."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        stack.enter_context(threadpool_limits(threads))
        yield


def allowed_threads() -> int:
    """As many as BLAS has, so that a worker's share and `OMP_NUM_THREADS` limit our own too."""
    return min((int(each["num_threads"]) for each in _controller().info()), default=1)


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
