"""Model files that were written once, and never again, open and predict as they did."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest
from formats.write_samples import MODELS, SAMPLES, answers

import lindley
from lindley.core.values import _KINDS
from lindley.models._file import FORMAT_VERSION

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

FILES = sorted(SAMPLES.glob("models-*/*.lindley"))


def case(path):
    marks = [pytest.mark.extra] * path.stem.startswith("torch-")
    return pytest.param(path, marks=marks, id=f"{path.parent.name}/{path.stem}")


@pytest.mark.parametrize("path", [case(path) for path in FILES])
def test_a_stored_model_predicts_as_it_did(path, monkeypatch):
    if path.stem.startswith("torch-"):
        pytest.importorskip("transformers")
    monkeypatch.chdir(SAMPLES / "data")
    found = answers(lindley.load_model(path), MODELS[path.stem][0])
    is_close = np.isclose(found, np.loadtxt(path.with_suffix(".txt")), rtol=1e-3, atol=1e-3)
    # Another processor's rounding can change a row's hash, and so whether it counts as a copy.
    assert is_close.all(axis=1).mean() >= 0.8


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_stored_model_is_described_without_its_extras_and_saved_again(path, tmp_path):
    model = lindley.load_model(path)
    assert f"from {model.summary['n_labels']} labels" in repr(model)
    model.save(tmp_path / "again.lindley")
    assert repr(lindley.load_model(tmp_path / "again.lindley")) == repr(model)


def test_every_plain_value_and_the_present_format_have_a_sample():
    kinds = set()
    for path in FILES:
        with zipfile.ZipFile(path) as archive:
            json.loads(
                archive.read("model.json"),
                object_hook=lambda found: "fields" in found and kinds.add(found["kind"]),
            )
    ours = {name for name, kind in _KINDS.items() if kind.__module__.startswith("lindley.")}
    assert ours <= kinds, "Add a model with the new plain value to write_samples.py, and run it."
    assert (SAMPLES / f"models-{FORMAT_VERSION}").is_dir()


def test_a_model_of_combinations_still_reads_them_as_classes():
    model = lindley.load_model(SAMPLES / "models-1" / "texts-combinations.lindley")
    labels = ['["fish", "wet"]', "bird", "small#insect"]
    rows = pl.DataFrame({"text": ["reef cod", "wing nest", "hive bee"], "label": labels})
    assert model.classes == tuple(labels)
    assert lindley.predict(model, rows, progress=False)["given"].to_list() == labels
