"""An output that cannot be written fails early, and under the user's name for it."""

import errno
import os
import re
from pathlib import Path

import pytest

from lindley import InputError
from lindley.core.files import atomic, claim_file


def refuse(*_, **__):
    raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), ".partial-123")


def naming(path):
    return pytest.raises(InputError, match=f"^{re.escape(str(path))} cannot be written")


def test_a_claim_creates_nothing(tmp_path):
    assert claim_file(tmp_path / "new" / "a.csv") == tmp_path / "new" / "a.csv"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["read-only.csv", "folder", "read-only.csv/a.csv", "a" * 300])
def test_a_path_that_cannot_be_written_is_named(tmp_path, name):
    (tmp_path / "read-only.csv").touch(0o444)
    (tmp_path / "folder").mkdir()
    with naming(tmp_path / name):
        claim_file(tmp_path / name)


def test_a_read_only_folder_is_reported_under_the_files_name(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "open", refuse)
    with naming(tmp_path / "a.csv"):
        claim_file(tmp_path / "a.csv")


def test_a_file_that_was_opened_during_the_work_is_named_and_kept(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with naming(tmp_path / "a.csv"), atomic(tmp_path / "a.csv") as scratch:
        scratch.write_text("new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
