"""After a kill, Ctrl-C or a full disk, the same run goes on and gives the same result."""

import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import psutil
import pytest
from polars.testing import assert_frame_equal
from processes import kill_while_writing

import lindley
from lindley import LindleyError, probing
from lindley.store import read_run, write_run

resource = pytest.importorskip("resource")

QUICK = {"sizes": [10, 60], "repeats": 4, "progress": False}


@pytest.fixture
def npz(tmp_path, rng):
    labels = rng.integers(3, size=1000)
    np.savez(tmp_path / "data.npz", x=rng.normal(size=(1000, 3)) + np.eye(3)[labels], y=labels)
    return tmp_path / "data.npz"


@pytest.fixture
def rerun(npz, tmp_path, cache_folder, monkeypatch):
    """Run again, check the result and the cache, and return the repeats that were fitted."""
    with monkeypatch.context() as patch:
        patch.setenv("LINDLEY_CACHE", str(tmp_path / "undisturbed"))
        expected = lindley.probe(npz, **QUICK).curves
    fitted, fit = [], probing.curve_on_test_sets

    def counted(*arguments, repeat, **options):
        fitted.append(repeat)
        return fit(*arguments, repeat=repeat, **options)

    def run():
        assert_frame_equal(lindley.probe(npz, **QUICK).curves, expected, rel_tol=0, abs_tol=1e-6)
        return fitted

    monkeypatch.setattr(probing, "curve_on_test_sets", counted)
    return run


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_killed_during_fitting_goes_on(npz, tmp_path, cache_folder, rerun):
    flags = ["--sizes", "10,60", "--repeats", 4, "--out", tmp_path / "run"]
    kill_while_writing("loss.npy", "probe", npz, *flags, after=2)
    assert list(cache_folder.glob("scratch/*/loss.npy"))
    assert rerun() == [2, 3]
    assert not list(cache_folder.glob("scratch/*"))


@pytest.mark.parametrize(
    ("jobs", "stop"), [(1, signal.SIGINT), (2, signal.SIGINT), (2, signal.SIGKILL)]
)
def test_a_stopped_run_leaves_no_process_and_keeps_its_curves(
    npz, tmp_path, cache_folder, rerun, jobs, stop
):
    flags = ["--sizes", "10,60", "--repeats", 2000, "--jobs", jobs, "--out", tmp_path / "run"]
    with subprocess.Popen(
        [sys.executable, "-m", "lindley", "probe", npz, *map(str, flags)],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell hands background jobs an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            wait_until(lambda: len(list(cache_folder.glob("curves/*/entry.json"))) >= 6)
            children = psutil.Process(run.pid).children(recursive=True)
            # Ctrl-C reaches the whole group, and the killer of a full machine one process.
            (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
            errors = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    wait_until(lambda: all(map(has_ended, children)))
    assert len(children) >= jobs * (jobs > 1)
    if stop == signal.SIGINT:
        assert run.returncode == 130
        assert all(line.startswith("Fitting") for line in errors.splitlines()), errors
    assert len(rerun()) < jobs


def test_a_full_disk_is_explained_and_leaves_no_part_of_an_entry(cli, npz, cache_folder, rerun):
    lindley.probe(npz, **QUICK | {"repeats": 1})
    before = sorted(cache_folder.rglob("*.npy"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        outcome = cli("probe", npz, "--sizes", "10,60", "--out", npz.with_name("run"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.code == 2
    assert f"no room in {cache_folder}" in outcome.err
    assert sorted(cache_folder.rglob("*.npy")) == before
    assert rerun() == [0, 1, 1, 2, 3]


def test_a_full_disk_leaves_earlier_results_whole(npz, tmp_path, monkeypatch):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    run, folder = lindley.probe(npz, **QUICK).run, tmp_path / "run"
    other = replace(run, tables={"curves": run.tables["curves"].head(1)})
    write_run(run, folder)
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez_compressed", no_room)
        with pytest.raises(LindleyError, match="no room"):
            write_run(other, folder)
    assert_frame_equal(read_run(folder).tables["curves"], run.tables["curves"])
    write_run(other, folder)
    assert len(read_run(folder).tables["curves"]) == 1
    assert not list(folder.rglob(".partial*"))


def test_two_runs_at_once_share_the_work(rerun):
    with ThreadPoolExecutor(2) as pool:
        fitted, _ = pool.map(lambda _: rerun(), range(2))
    assert sorted(fitted) == [0, 1, 2, 3]
