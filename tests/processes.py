"""Other processes for tests: commands that are capped or killed, and a Dask cluster on loopback."""

import logging
import multiprocessing
import os
import signal
import tempfile
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing import forkserver
from unittest import mock

import pytest

from lindley.cli import main

# Each thread reserves address space, so their number must not depend on the machine.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_IMPORTED_ONCE = ["pytest", "lindley.cli", "lindley.study.probe", "lindley.study.select"]


def run_forked(prepare, *arguments):
    """Call `prepare` and then run a command, in another process. Returns its exit code and errors.

    The process is forked from one that has imported Lindley, which saves seconds each time.
    """
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as errors:
        given = (prepare, list(map(str, arguments)), os.environ | _ONE_THREAD, errors.name)
        process = _fork_server().Process(target=_run, args=given)
        process.start()
        process.join()
        return process.exitcode, errors.read()


@cache
def _fork_server():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTED_ONCE)
    with mock.patch.dict(os.environ, _ONE_THREAD):
        forkserver.ensure_running()
    return context


def _run(prepare, arguments, environment, errors):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(errors, os.O_WRONLY), 2)
    prepare()
    main(arguments)


def kill_while_writing(name, *arguments, after):
    """Run a command, with shards of two words, and kill it amid a cache file of that name."""
    code, errors = run_forked(partial(_die_while_writing, name, after), *arguments)
    assert code == -signal.SIGKILL, errors


def _die_while_writing(name, n_spared):
    from lindley.representations import _shards
    from lindley.store import _cache

    write, written = _cache.write_array, []

    def write_or_die(array, path):
        write(array, path)
        written.append(path.name)
        if written.count(name) > n_spared:
            os.truncate(path, 100)
            os.kill(os.getpid(), signal.SIGKILL)

    _cache.write_array, _shards._SHARD_ROWS["words"] = write_or_die, 2


def cap_resources(**lowered):
    """Leave this process 3 GB and a minute of processor time, and change Lindley's own limits."""
    import resource

    from lindley.core import limits

    vars(limits).update(lowered)
    resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@contextmanager
def dask_client(n_workers=2):
    """A client of a scheduler with that many worker processes."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=n_workers,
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
