"""Units of work that share one process."""

import os
import signal
import time

import pytest
from threadpoolctl import threadpool_limits

from lindley.core.threads import one_thread
from lindley.execution import Runtime, WorkUnit
from lindley.store import Entry


def test_ctrl_c_stops_the_units_that_are_under_way():
    finished = []

    def compute(index, advance):
        for step in range(2000):
            with one_thread():
                time.sleep(0.01)
            if (index, step) == (0, 10):
                os.kill(os.getpid(), signal.SIGINT)
        finished.append(index)
        return Entry({})

    units = [WorkUnit((index,), None, 1, "") for index in range(2)]
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.siginterrupt(signal.SIGINT, False)  # as polars leaves it
    try:
        with threadpool_limits(2), pytest.raises(KeyboardInterrupt):
            Runtime(progress=False).run("curves", compute, units, most_at_once=2)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert not finished
