"""How long a runtime's workers last."""

import os

from lindley.execution import Runtime, WorkUnit
from lindley.store import Entry


def processes_used(runtime):
    units = [WorkUnit((), None, 1, "") for _ in range(2)]
    entries = runtime.run("curves", lambda advance: Entry({}, {"process": os.getpid()}), units)
    return {entry.facts["process"] for entry in entries}


def test_workers_last_until_the_outermost_block_ends():
    with Runtime(jobs=2, progress=False) as runtime:
        with runtime:
            assert runtime.local_jobs == 2
        assert runtime.local_jobs == 2
        assert os.getpid() not in processes_used(runtime)
    assert runtime.local_jobs == 1
    assert processes_used(runtime) == {os.getpid()}
