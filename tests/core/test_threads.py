"""Work that is shared among threads."""

import threading

import pytest
from threadpoolctl import threadpool_limits

from lindley.core.threads import allowed_threads, side_by_side


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("n", [0, 1, 2, 9])
def test_results_come_in_the_order_of_their_items(threads, n):
    with threadpool_limits(threads), side_by_side(str, range(n)) as results:
        assert list(results) == list(map(str, range(n)))


def test_items_run_at_once_on_one_blas_thread_each():
    meeting = threading.Barrier(2, timeout=60)

    def work(_):
        meeting.wait()
        return allowed_threads()

    with threadpool_limits(2):
        with side_by_side(work, range(4)) as results:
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
        side_by_side(work, range(100)) as results,
    ):
        list(results)
    assert len(begun) <= 3
