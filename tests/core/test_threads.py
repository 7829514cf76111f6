"""Work that is shared among threads."""

import threading
from concurrent.futures import CancelledError
from contextlib import contextmanager

import joblib
import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from lindley.core import threads as threads_module
from lindley.core.threads import (
    allowed_threads,
    in_parallel,
    limited_threads,
    one_thread,
    thread_pool,
    whole_pool,
)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("n", [0, 1, 2, 9])
def test_results_come_in_the_order_of_their_items(threads, n):
    with threadpool_limits(threads), in_parallel(str, range(n)) as results:
        assert list(results) == list(map(str, range(n)))


def test_items_run_at_once_on_one_blas_thread_each():
    meeting = threading.Barrier(2, timeout=60)

    def work(_):
        meeting.wait()
        return allowed_threads()

    with threadpool_limits(2):
        with in_parallel(work, range(4)) as results:
            assert list(results) == [1] * 4
        assert allowed_threads() == 2


def test_an_error_is_raised_and_stops_the_work():
    begun = []

    def work(item):
        begun.append(item)
        return 1 / item

    with (
        pytest.raises(ZeroDivisionError),
        threadpool_limits(2),
        in_parallel(work, range(100)) as results,
    ):
        list(results)
    assert len(begun) <= 3


def test_the_threads_of_a_pool_divide_the_cores():
    with threadpool_limits(6), thread_pool(lambda _: allowed_threads(), 2) as start:
        assert start(None).result() == 3


def test_a_blas_that_cannot_be_seen_has_the_cores_until_it_is_limited(monkeypatch):
    unseen = ThreadpoolController().select(internal_api="accelerate")
    monkeypatch.setattr(threads_module, "_controller", lambda: unseen)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert allowed_threads() == 8
    with limited_threads(3):
        assert allowed_threads() == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert allowed_threads() == 2


def test_a_limit_that_holds_for_one_thread_is_set_in_each_of_a_pool(monkeypatch):
    class Mkl(threading.local):
        n_threads = 4

        def info(self):
            return [{"user_api": "blas", "num_threads": self.n_threads}]

        @contextmanager
        def limit(self, limits, user_api):
            earlier, self.n_threads = self.n_threads, limits
            yield
            self.n_threads = earlier

    mkl = Mkl()
    monkeypatch.setattr(threads_module, "_controller", lambda: mkl)
    with in_parallel(lambda _: mkl.n_threads, range(4)) as results:
        assert list(results) == [1] * 4


def test_a_thread_can_borrow_the_cores_of_its_pool():
    def borrowing(_):
        with whole_pool():
            borrowed = allowed_threads()
        return borrowed, allowed_threads()

    with threadpool_limits(6), thread_pool(borrowing, 2) as start:
        assert start(None).result() == (6, 3)
    with threadpool_limits(4):
        assert borrowing(None) == (4, 4)


def test_leaving_a_pool_ends_the_work_in_progress():
    has_begun = threading.Event()

    def endless(_):
        while True:
            with one_thread():
                has_begun.set()

    with thread_pool(endless, 1) as start:
        running, waiting = start(0), start(1)
        has_begun.wait()
    assert isinstance(running.exception(), CancelledError)
    assert waiting.cancelled()
