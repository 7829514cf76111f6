"""A run's folder holds the old run or the new one, wherever the writing stops."""

import errno
import itertools
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from lindley import InputError, LindleyError
from lindley.reporting import Result
from lindley.store import claim_folder, read_run, replace_files, whole_file

SAMPLE = Path(__file__).parent / "samples" / "probe-1"
OLD = {"a": b"old a", "details/b": b"old b", "gone": b"old", "last": b"old last"}
NEW = {"a": b"new a", "details/b": b"new b", "gone": None, "more/c": b"new c", "last": b"new last"}
MINE = {"notes.txt": b"mine", "details/plot.py": b"mine too"}
WHOLE = [MINE | OLD, MINE | {name: content for name, content in NEW.items() if content}]
STEPS = ("replace", "mkdir", "unlink", "rmdir", "fsync")


def files_of(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def before_each_step(patch, action):
    for name in STEPS:

        def step(*arguments, name=name, original=getattr(os, name), **options):  # noqa: B008
            action(name)
            return original(*arguments, **options)

        patch.setattr(os, name, step)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_failure_at_any_step_leaves_the_old_files_or_the_new(tmp_path, monkeypatch, error):
    outcomes = []
    for n in itertools.count():
        folder, steps = tmp_path / str(n), itertools.count(-n)

        def fail(name, steps=steps):
            if name in ("replace", "fsync") and next(steps) == 0:
                raise error

        replace_files(folder, MINE | OLD)
        with monkeypatch.context() as patch:
            before_each_step(patch, fail)
            try:
                replace_files(folder, NEW)
                break
            except (KeyboardInterrupt, LindleyError):
                outcomes.append(WHOLE.index(readable(folder)))
    assert outcomes == [0] * (len(NEW) + 1) + [1] * (len(NEW) - 1)
    assert files_of(folder) == WHOLE[1]


def readable(folder):
    """The files as a reader finds them. It asks for `gone` only where the old run lists it."""
    found = {name: whole_file(folder, name) for name in MINE | NEW}
    if found["last"].read_bytes() == NEW["last"]:
        del found["gone"]
    return {name: file.read_bytes() for name, file in found.items() if file.exists()}


def states_during(change, folder, monkeypatch):
    """What a kill before each step of `change` would leave."""
    states = []

    def record(_):
        folders = frozenset(each.relative_to(folder) for each in folder.rglob("*") if each.is_dir())
        if (state := (folders, files_of(folder))) not in states:
            states.append(state)

    with monkeypatch.context() as patch:
        # A kill while a claim tries the folder out leaves an empty hidden file, and mixes nothing.
        patch.setattr("lindley.store._folder.claim_file", lambda path: path)
        before_each_step(patch, record)
        change()
    for folders, files in states:
        shutil.rmtree(folder)
        for name in folders:
            (folder / name).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        yield files


def test_a_kill_at_any_step_mixes_nothing(tmp_path, monkeypatch):
    replace_files(tmp_path, MINE | OLD)
    outcomes = []
    for files in states_during(lambda: replace_files(tmp_path, NEW), tmp_path, monkeypatch):
        visible = {name: content for name, content in files.items() if name[0] != "."}
        assert any(MINE.items() <= visible.items() <= each.items() for each in WHOLE)
        whole = readable(tmp_path)
        outcomes.append(WHOLE.index(whole))
        replace_files(tmp_path, {})
        assert files_of(tmp_path) == whole
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


def test_a_report_that_fails_leaves_the_old_run_with_its_report(tmp_path, monkeypatch):
    def no_room(*_):
        raise MemoryError

    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "report.html").write_text("old")
    before = files_of(tmp_path)
    monkeypatch.setattr("lindley.reporting._files.figure_bytes", no_room)
    with pytest.raises(MemoryError):
        Result(replace(read_run(SAMPLE), warnings=["new"])).save(tmp_path, force=True)
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("name", ["curves.csv", "curves.pdf", "details/bands.csv"])
def test_a_read_only_file_of_a_run_is_named_before_the_work(tmp_path, name):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).touch()
    (tmp_path / name).chmod(0o444)
    with pytest.raises(InputError, match=f"{Path(name).name} cannot be written"):
        claim_folder(tmp_path, "probe", {}, "abc", force=True)


def test_a_users_folder_under_one_of_our_names_is_kept(tmp_path):
    replace_files(tmp_path, {"a/notes": b"mine"})
    with pytest.raises(InputError, match="cannot be written"):
        replace_files(tmp_path, NEW)
    assert files_of(tmp_path) == {"a/notes": b"mine"}
