import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import lindley
from lindley import InputError
from lindley.core.files import atomic
from lindley.core.formulas import restore_text
from lindley.store import Run, claim_folder, read_run, write_csv, write_run
from lindley.store._run import FORMAT_VERSION

SAMPLES = Path(__file__).parent / "samples"
TABLE = pl.DataFrame(
    {
        "label": ["007", "=1+1", "NA", None, ""],
        "n": [1, 2, 3, 4, None],
        "value": [0.1 + 0.2, -1e-300, float("inf"), None, 2.0],
        "clear": [True, False, True, None, False],
    }
)
RUN = Run(
    "probe",
    {"sizes": [1, 2]},
    {"digest": "abc"},
    {},
    {},
    ["ä notice"],
    {"curves": TABLE, "empty": TABLE.clear()},
    {"loss": np.arange(3.0)},
)


def test_a_run_comes_back_as_it_was_written(tmp_path):
    write_run(RUN, tmp_path)
    run = read_run(tmp_path)
    for name, table in RUN.tables.items():
        assert_frame_equal(run.tables[name], table, check_exact=True)
    assert (run.settings, run.warnings, run.arrays["loss"].tolist()) == (
        RUN.settings,
        RUN.warnings,
        [0, 1, 2],
    )


def test_a_newer_or_damaged_run_is_explained(tmp_path):
    write_run(RUN, tmp_path)
    (tmp_path / "curves.csv").write_text("other,columns\n")
    with pytest.raises(InputError, match="damaged"):
        read_run(tmp_path)
    (tmp_path / "results.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        read_run(tmp_path)


@pytest.mark.parametrize(
    ("name", "cut"),
    [
        ("details/arrays.npz", lambda old: b""),
        ("details/arrays.npz", lambda old: old[:-30]),
        ("details/bands.csv", lambda old: b""),
        ("details/bands.csv", lambda old: old[:-5]),
        ("details/bands.csv", lambda old: b"".join(old.splitlines(keepends=True)[:-1])),
        ("details/bands.csv", None),
        ("curves.csv", lambda old: old[: len(old) // 2]),
        ("results.json", lambda old: old[:100]),
        ("results.json", lambda old: b"[]"),
        ("results.json", lambda old: old.replace(b'"bands"', b'"../bands"')),
    ],
)
def test_a_damaged_file_of_a_run_is_named(tmp_path, name, cut):
    shutil.copytree(SAMPLES / "probe-1", tmp_path / "run")
    write_run(read_run(tmp_path / "run"), tmp_path / "run")
    file = tmp_path / "run" / name
    file.write_bytes(cut(file.read_bytes())) if cut else file.unlink()
    with pytest.raises(InputError, match=re.escape(f"{file} is damaged")):
        lindley.report(tmp_path / "run")


def test_only_the_same_study_may_reuse_a_folder(tmp_path):
    write_run(RUN, tmp_path)
    claim_folder(tmp_path, "probe", {"sizes": (1, 2)}, "abc", force=False)
    with pytest.raises(InputError, match="differs in: data"):
        claim_folder(tmp_path, "probe", {"sizes": (1, 2)}, "other", force=False)


def test_curves_of_unknown_origin_need_force(tmp_path):
    (tmp_path / "curves.csv").write_text("mine")
    with pytest.raises(InputError, match="unknown"):
        claim_folder(tmp_path, "probe", {}, "abc", force=False)


def test_a_run_takes_away_the_tables_of_the_one_it_replaces_and_no_other_file(tmp_path):
    write_run(RUN, tmp_path)
    (tmp_path / "details" / "notes.csv").write_text("mine")
    write_run(replace(RUN, tables={"curves": TABLE}), tmp_path)
    assert [file.name for file in tmp_path.glob("details/*.csv")] == ["notes.csv"]


def test_a_write_removes_what_a_killed_one_left_of_the_same_file(tmp_path):
    leftovers = []
    for name in ("vectors.npz", "other.npz"):
        with atomic(tmp_path / name) as scratch:
            scratch.touch()
        scratch.touch()
        leftovers.append(scratch)
    with atomic(tmp_path / "vectors.npz") as scratch:
        scratch.touch()
    assert [leftover.exists() for leftover in leftovers] == [False, True]


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*/")), ids=lambda path: path.name)
def test_a_stored_run_opens_whole_and_is_drawn(cli, sample, tmp_path):
    """Samples are never written again: they stand for the results that users already have."""
    write_run(read_run(sample), tmp_path / "again")
    before, after = (
        json.loads((folder / "results.json").read_text()) for folder in (sample, tmp_path / "again")
    )
    assert before.items() <= after.items()
    for file in sample.rglob("*.csv"):
        assert (tmp_path / "again" / file.relative_to(sample)).read_text() == file.read_text()
    with np.load(sample / "details" / "arrays.npz") as stored:
        np.testing.assert_equal(read_run(tmp_path / "again").arrays, dict(stored))
    assert cli("report", sample, "--out", tmp_path / "report").code == 0
    assert read_run(sample).data["name"] in (tmp_path / "report" / "report.html").read_text()


def test_there_is_a_sample_of_the_present_format():
    assert (SAMPLES / f"probe-{FORMAT_VERSION}" / "results.json").exists()


@pytest.mark.parametrize(("last", "mark"), [("e", ""), ("é", "\ufeff")])
def test_a_long_table_is_written_in_blocks(tmp_path, monkeypatch, last, mark):
    monkeypatch.setattr("lindley.store._csv._CELLS_AT_ONCE", 2)
    table = pl.DataFrame({"n": range(5), "text": [*"abcd", last]})
    write_csv(table, tmp_path / "a.csv", for_spreadsheet=True)
    assert (tmp_path / "a.csv").read_bytes().decode() == mark + table.write_csv()


@given(st.text(alphabet="'=+-@\t a1.", min_size=1, max_size=5))
def test_text_survives_and_is_never_a_formula(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "guarded.csv"
    write_csv(pl.DataFrame({"text": [text], "other": ["x"]}), path)
    saved = pl.read_csv(path.read_bytes(), infer_schema=False)
    assert restore_text(saved)["text"][0] == text
    if saved["text"][0][0] in "=+-@\t":
        assert np.isfinite(float(text))
