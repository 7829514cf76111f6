import errno
import os
from concurrent.futures import ThreadPoolExecutor
from socket import gethostname

import numpy as np
import pytest

from lindley import InputError, LindleyWarning
from lindley.core.digests import digest
from lindley.core.locks import locked
from lindley.store import Cache, Entry

KEY = digest("key")


@pytest.fixture
def calls():
    return []


@pytest.fixture
def fetch(calls):
    def compute():
        calls.append(1)
        return Entry({"values": np.arange(1000.0)}, {"fact": [1]})

    return lambda _=None: Cache().fetch("vectors", KEY, compute, "some vectors")


def test_an_entry_is_computed_once_and_then_memory_mapped(fetch, calls):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch, range(4)))
    entry = fetch()
    assert isinstance(entry.arrays["values"], np.memmap)
    assert (entry.arrays["values"][-1], entry.facts, len(calls)) == (999, {"fact": [1]}, 1)


@pytest.mark.parametrize("name", ["values.npy", "entry.json"])
@pytest.mark.parametrize("damage", [lambda old: old[:50], lambda old: old[:-1] + b"\x01"])
def test_a_damaged_entry_is_computed_again(fetch, calls, cache_folder, name, damage):
    fetch()
    file = cache_folder / "vectors" / KEY / name
    file.write_bytes(damage(file.read_bytes()))
    with pytest.warns(LindleyWarning, match="damaged"):
        assert fetch().arrays["values"][-1] == 999
    assert len(calls) == 2


def test_scratch_folders_of_dead_runs_are_removed_and_those_in_use_are_not(cli, fetch):
    with Cache().scratch() as in_use:
        dead, remote = (in_use.with_name(f"{host}-{'0' * 32}") for host in (gethostname(), "far"))
        for folder in (dead, remote):
            folder.mkdir()
        fetch()
        assert (in_use.exists(), dead.exists(), remote.exists()) == (True, False, True)
        cli("cache", "clear")
        assert (in_use.exists(), remote.exists()) == (True, False)
    assert not list(in_use.parent.iterdir())


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_the_cache_works_on_a_file_system_without_locks(fetch, calls, monkeypatch, code):
    def no_locks(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    with Cache().scratch() as in_use:
        assert fetch().arrays["values"][-1] == fetch().arrays["values"][-1] == 999
        assert in_use.exists()
    assert len(calls) == 1


def test_without_locks_a_run_that_died_on_another_machine_holds_up_none(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    (tmp_path / "a.lock").write_text("4242\nanother-host\n")
    with locked(tmp_path / "a.lock", wait=False):
        assert (tmp_path / "a.lock").exists()


def test_a_cache_that_cannot_be_written_is_named_with_the_remedy(fetch, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(InputError, match=r"cache.* cannot be written.*LINDLEY_CACHE"):
        fetch()


def test_the_second_writer_of_an_entry_leaves_it_whole(fetch):
    entry = fetch()
    Cache().put("vectors", KEY, entry, "again")
    assert fetch().arrays["values"][-1] == 999


def test_clearing_spares_what_is_not_ours(cli, fetch, cache_folder):
    fetch()
    foreign = cache_folder / "vectors" / "notes" / "mine.txt"
    foreign.parent.mkdir()
    foreign.write_text("keep")
    assert "some vectors" in cli("cache", "list").out
    assert cli("cache", "clear").code == 0
    assert "some vectors" not in cli("cache", "list").out
    assert foreign.read_text() == "keep"
