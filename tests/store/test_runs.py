import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from lindley import InputError
from lindley.store import Run, claim_folder, read_run, restore_text, write_csv, write_run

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


def test_only_the_same_study_may_reuse_a_folder(tmp_path):
    write_run(RUN, tmp_path)
    claim_folder(tmp_path, "probe", {"sizes": (1, 2)}, "abc", force=False)
    with pytest.raises(InputError, match="differs in: data"):
        claim_folder(tmp_path, "probe", {"sizes": (1, 2)}, "other", force=False)


@given(st.text(alphabet="'=+-@\t a1.", min_size=1, max_size=5))
def test_text_survives_and_is_never_a_formula(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "guarded.csv"
    write_csv(pl.DataFrame({"text": [text], "other": ["x"]}), path)
    saved = pl.read_csv(path.read_bytes(), infer_schema=False)
    assert restore_text(saved)["text"][0] == text
    if saved["text"][0][0] in "=+-@\t":
        assert np.isfinite(float(text))
