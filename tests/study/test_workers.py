"""Units of work give the same results, messages and errors wherever they are computed."""

import os
import pickle
import signal
import socket
import threading
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from processes import dask_client, set_cache
from threadpoolctl import threadpool_info

import lindley
from lindley import InputError, LindleyError, LindleyWarning, Linear, probing
from lindley.core import errors
from lindley.core.errors import collect_notices, notify
from lindley.core.items import ImageFiles, Sentences
from lindley.execution import Runtime, WorkUnit, _executors, _runtime
from lindley.execution._staging import pack, unpack
from lindley.representations._represent import represent_one
from lindley.store import Entry

QUICK = {"sizes": [10, 60], "repeats": 4, "progress": False}


@pytest.fixture
def data(rng):
    labels = rng.integers(3, size=150)
    return rng.normal(size=(150, 4)) + 2 * np.eye(3, 4)[labels], labels


@pytest.fixture(scope="module")
def cluster():
    with dask_client() as client:
        yield client


@pytest.fixture
def client(cluster, cache_folder):
    cluster.wait_for_workers(2, timeout=60)
    set_cache(cluster, cache_folder)
    return cluster


@pytest.fixture(params=["jobs", pytest.param("scheduler", marks=pytest.mark.extra)])
def elsewhere(request):
    if request.param == "jobs":
        return {"jobs": 2, "scheduler": None}
    return {"jobs": 1, "scheduler": request.getfixturevalue("client")}


@pytest.fixture
def alone(tmp_path_factory, monkeypatch):
    """`probe` in this process, with a cache of its own. Afterwards, only workers can fit."""

    def run(data, *, forbid=True, **options):
        with monkeypatch.context() as patch:
            patch.setenv("LINDLEY_CACHE", str(tmp_path_factory.mktemp("alone")))
            result = lindley.probe(data, **options)
        if forbid:
            monkeypatch.setattr(probing, "curve_on_test_sets", lambda *_, **__: pytest.fail("here"))
        return result

    return run


def assert_same(curves, expected):
    assert_frame_equal(curves, expected, rel_tol=0, abs_tol=1e-6)


def own_agent(before_fitting):
    """Defined in a function, as in a notebook: no worker could import it."""

    @dataclass
    class Own:
        def observe(self, examples, rng):
            before_fitting()
            return Linear().observe(examples, rng)

    return Own()


def test_workers_give_the_curves_and_notices_of_a_local_run(data, elsewhere, alone, cache_folder):
    options = {
        "rep": ["random:8", lambda values: values[:, :2]],
        "agent": ["linear", own_agent(lambda: notify("A notice of its own."))],
        "given": "pca:1",
        "control": True,
        **QUICK,
        "sizes": [30],
        "repeats": 1,
    }
    with warnings.catch_warnings(action="ignore", category=LindleyWarning):
        expected = alone(data, **options)
    with pytest.warns(LindleyWarning) as raised:
        result = lindley.probe(data, **options, **elsewhere)
    assert_same(result.curves, expected.curves)
    assert [str(each.message) for each in raised] == result.run.warnings == expected.run.warnings
    assert "A notice of its own." in result.run.warnings
    assert len(list(cache_folder.glob("curves/*/entry.json"))) == 1 + 2 * 3  # linear's alone
    assert not list(cache_folder.glob("scratch/*"))


@pytest.mark.filterwarnings("ignore:Cleaning read every label")
def test_workers_give_the_trials_of_a_local_run(data, elsewhere, tmp_path, monkeypatch):
    options = {
        "budget": 4,
        "trials": 2,
        "method": "lift",
        "agent": "linear",
        "clean": True,
        "progress": False,
    }
    with monkeypatch.context() as patch:
        patch.setattr("lindley.study.simulate._plan.pick", lambda *_, **__: pytest.fail("here"))
        result = lindley.simulate(data, **options, **elsewhere)
    monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path))
    expected = lindley.simulate(data, **options)
    for name in ("curves", "picks", "dropped"):
        assert_same(result.table(name), expected.table(name))


def test_progress_threads_warnings_and_errors_of_a_worker(elsewhere, monkeypatch, tmp_path):
    shown, seen = [], tmp_path / "seen"

    def compute(number, advance):
        if number < 0:
            raise InputError("No good.")
        advance(5)
        while not seen.exists():  # until its progress has been shown
            threading.Event().wait(0.01)
        warnings.warn("From a library.", FutureWarning, stacklevel=1)
        threads = max(pool["num_threads"] for pool in threadpool_info())
        return Entry({"number": np.array([number])}, {"threads": threads, "process": os.getpid()})

    def show(_, task, amount):
        shown.append(amount)
        if amount:
            seen.touch()

    def run(*numbers):
        units = [WorkUnit((number,), None, 10, "") for number in numbers]
        return workers.run("numbers", compute, units)

    monkeypatch.setattr("rich.progress.Progress.advance", show)
    with Runtime(**elsewhere) as workers:
        with pytest.warns(FutureWarning, match="From a library"):
            entries = run(0, 1, 2)
        assert sum(shown) == pytest.approx(30)
        with pytest.raises(InputError, match="No good"):
            run(-1, -2, -3)
    assert [entry.arrays["number"][0] for entry in entries] == [0, 1, 2]
    assert all(entry.facts["process"] != os.getpid() for entry in entries)
    assert all(entry.facts["threads"] <= max(1, os.cpu_count() // 2) for entry in entries)


def test_a_killed_job_leaves_the_rest_to_this_process(data, alone):
    parent = os.getpid()
    agent = own_agent(lambda: os.getpid() == parent or os.kill(os.getpid(), signal.SIGKILL))
    expected = alone(data, agent=agent, forbid=False, **QUICK)
    with pytest.warns(LindleyWarning, match="worker process died"):
        assert_same(lindley.probe(data, agent=agent, jobs=2, **QUICK).curves, expected.curves)


@pytest.mark.extra
@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
def test_no_large_array_passes_through_the_scheduler(client, rng, monkeypatch):
    sizes, submit = [], client.submit

    def measured(function, *arguments, **options):
        future = submit(function, *arguments, **options)
        sizes.append(len(pickle.dumps((function, arguments, future.result()))))
        return future

    monkeypatch.setattr(client, "submit", measured)
    texts = [f"text {n % 50} of many" for n in range(20_000)]
    table = pl.DataFrame({"text": texts, "label": rng.integers(2, size=len(texts))})
    options = {"rep": rng.normal(size=(len(texts), 32)), "control": True, **QUICK, "repeats": 1}
    agents = ["linear", own_agent(lambda: None)]
    lindley.probe(table, text="text", agent=agents, scheduler=client, **options)
    assert len(sizes) == 4
    assert max(sizes) < 10_000


@pytest.mark.extra
def test_a_worker_with_another_cache_or_other_code_is_refused(client, data, tmp_path, monkeypatch):
    other = _runtime.installation() | {"Lindley's source": "edited"}
    with monkeypatch.context() as patch:
        patch.setattr(_runtime, "installation", lambda: other)
        with pytest.raises(LindleyError, match=r"another installation .* there, edited here"):
            lindley.probe(data, scheduler=client, **QUICK)
    set_cache(client, tmp_path)
    with pytest.raises(LindleyError, match="Set LINDLEY_CACHE"):
        lindley.probe(data, scheduler=client, **QUICK)
    assert not list(tmp_path.iterdir())


@pytest.mark.extra
def test_the_command_gives_the_same_file_though_a_worker_is_killed_holding_a_lock(
    cli, client, data, alone, tmp_path, cache_folder
):
    def doom(mark):
        def die_if_first(*arguments, ordinary=probing.curve_on_test_sets, **options):
            try:
                Path(mark).touch(exist_ok=False)
            except FileExistsError:
                return ordinary(*arguments, **options)
            return os.kill(os.getpid(), signal.SIGKILL)

        probing.curve_on_test_sets = die_if_first

    expected = alone(data, **QUICK).curves.drop("task")
    np.savez(tmp_path / "data.npz", x=data[0], y=data[1])
    # The nanny starts another worker, which must find the cache too.
    client.run(
        lambda dask_worker: dask_worker.env.update(LINDLEY_CACHE=str(cache_folder)), nanny=True
    )
    client.run(doom, tmp_path / "killed")
    flags = ["--sizes", "10,60", "--repeats", 4, "--scheduler", client.scheduler.address]
    outcome = cli("probe", tmp_path / "data.npz", *flags, "--out", tmp_path / "run")
    assert outcome.code == 0, outcome.err
    assert "100%" in outcome.err
    assert (tmp_path / "killed").exists()
    assert_same(pl.read_csv(tmp_path / "run" / "curves.csv").drop("task"), expected)


@pytest.mark.extra
def test_a_scheduler_that_does_not_answer_exits_with_2(cli, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(_executors, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:  # Bound and not listening: nothing else can have the port.
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        outcome = cli("embed", "data.npz", "--scheduler", address, "--out", tmp_path / "v.npz")
    assert outcome.code == 2
    assert f"No Dask scheduler answers at {address}" in outcome.err


@pytest.mark.extra
def test_a_scheduler_without_workers_is_awaited_until_it_is_lost(data, monkeypatch):
    def close_it(_):
        if cluster.scheduler.tasks:
            cluster.close()
        return []

    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(_executors, "_CONNECT_SECONDS", 2)
    monkeypatch.setattr(_runtime, "shares_done", close_it)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, **loopback) as cluster,
        pytest.warns(LindleyWarning, match="no workers yet"),
        pytest.raises(LindleyError, match="connection to the scheduler was lost"),
    ):
        lindley.probe(data, scheduler=cluster.scheduler_address, **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "from 1 up"),
        ({"jobs": 2, "scheduler": "unused"}, "not both"),
        ({"scheduler": "unused"}, r"pip install .*\[dask\]"),
    ],
)
def test_workers_that_cannot_be_had_get_a_message(data, options, message, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    with pytest.raises(LindleyError, match=message):
        lindley.probe(data, **options)


def test_an_agent_that_cannot_be_sent_gets_a_message(data):
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to workers"):
        lindley.probe(data, agent=own_agent(lambda: lock.locked()), jobs=2, **QUICK)


def test_stored_notices_are_raised_again_without_computing():
    def run(compute):
        units = [WorkUnit((), "0" * 64, 1, "")]
        with collect_notices() as notices, pytest.warns(LindleyWarning):
            Runtime(progress=False).run("kind", compute, units)
        return notices

    assert run(lambda _: Entry({}, {"notices": ["Mind this."]})) == run(None) == ["Mind this."]


@pytest.mark.parametrize("spec", ["raw", "edges", "pca:2", "random:3", "tfidf"])
def test_a_worker_s_copy_of_a_representation_gives_the_same_vectors(spec, tmp_path, rng):
    texts = [f"text {n} of many" for n in range(100)]
    dataset = lindley.load(texts if spec == "tfidf" else rng.random((100, 16, 16)))
    original = represent_one(dataset, spec, fit_on=dataset.train, seed=0, runtime=Runtime())
    copy = unpack(pack(original, tmp_path), tmp_path)
    np.testing.assert_array_equal(copy.inputs(dataset.train), original.inputs(dataset.train))


def test_staging_keeps_every_value_and_writes_no_pickle(tmp_path, rng):
    large, twin = rng.normal(size=(600, 300)).T, np.zeros(2**18)
    sentences = Sentences(tuple(("wörd", str(n), "\ud800") for n in range(500)))
    images = ImageFiles(tuple(Path(f"{n}.png") for n in range(500)))
    objects = np.array([None] * 500)
    payload = pack([large, large, twin, twin.copy(), sentences, images, objects], tmp_path)
    assert len(payload) < 2000
    assert {file.suffix for file in tmp_path.iterdir()} == {".npy", ".json"}

    first, again, changed, unchanged, words, files, nones = unpack(payload, tmp_path)
    np.testing.assert_array_equal(first, large)
    assert first is again
    changed[0] = 1
    assert unchanged[0] == unpack(payload, tmp_path)[2][0] == 0
    assert words.sentences == sentences.sentences
    assert files.paths == tuple(path.absolute() for path in images.paths)
    assert nones.tolist() == objects.tolist()
