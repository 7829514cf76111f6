"""Other processes for tests: a Dask cluster on loopback, and runs that are killed."""

import logging
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

_KILLED_WHILE_WRITING = """
import os, signal, sys
from lindley.cli import main
from lindley.store import _cache
from lindley.representations import _shards

name, n_spared, *arguments = sys.argv[1:]
write, written = _cache.write_array, []

def write_or_die(array, path):
    write(array, path)
    written.append(path.name)
    if written.count(name) > int(n_spared):
        os.truncate(path, 100)
        os.kill(os.getpid(), signal.SIGKILL)

_cache.write_array, _shards._SHARD_ROWS["words"] = write_or_die, 2
main(arguments)
"""


def kill_while_writing(name, *arguments, after):
    """Run a command, with shards of two words, and kill it amid a cache file of that name."""
    command = [sys.executable, "-c", _KILLED_WHILE_WRITING, name, after, *arguments]
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert run.returncode == -signal.SIGKILL, run.stderr


@contextmanager
def dask_client():
    """A client of a scheduler with two worker processes."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def set_cache(client, folder):
    """Give the workers that are running this cache."""
    client.run(lambda: os.environ.update(LINDLEY_CACHE=str(folder)))
