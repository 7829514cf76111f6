"""Keeping small matrix products on one thread, and a worker on its share of the cores.

NumPy and SciPy each bring a BLAS whose idle threads spin. Many small calls that alternate between
the two, or that share the cores with another program, ran ten times slower than on one thread.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before the controller looks for it
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

_WORTH_THREADS = 5e8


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
    return min((int(each["num_threads"]) for each in threadpool_info()), default=1)


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
