"""What a saved model holds of its training rows and of the machine that fitted it."""

import json
import re
import shutil

import numpy as np
import polars as pl
import pytest

import lindley

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

QUIET = {"progress": False}


def contents(path):
    """The description as text, and the arrays."""
    with np.load(path) as archive:
        members = {name: archive[name] for name in archive.files}
    return json.dumps(json.loads(members.pop("model.json")), ensure_ascii=False), members.values()


@pytest.mark.parametrize("rep", ["tfidf", "pca:4", "raw"])
def test_no_rare_word_or_category_is_readable(write_data, tmp_path, rep):
    table = pl.read_csv(write_data("texts", tmp_path / "texts", 60))
    secrets = ["my card is 4929173650284716", *["Xerxes Quixby wrote"] * 4]
    table = table.with_columns(question=pl.Series([*secrets, *table["question"][5:]]))
    options = {}
    if rep == "raw":
        table = table.with_columns(ward=pl.Series(["leprosy"] * 4 + ["flu", "cold"] * 28))
        options = {"types": "question=text,ward=category"}
    lindley.fit(table, rep=rep, out=(path := tmp_path / "model.lindley"), **options, **QUIET)
    text = contents(path)[0].lower()
    assert "<the>" in text
    for word in ("4929173650284716", "xerxes", "quixby", "leprosy"):
        assert word not in text
        assert not [at for at in range(len(word) - 2) if f'"{word[at : at + 4]}"' in text]


@pytest.mark.parametrize("label", ["senior", "salary"])
def test_no_cell_of_a_table_of_salaries_is_stored(rng, tmp_path, label):
    salary, savings = rng.lognormal(11, 0.5, (2, 81)).round(2)
    bonus = pl.Series([12345.67, *[None] * 80])
    table = pl.DataFrame({"savings": savings, "bonus": bonus, "salary": salary})
    table = table.with_columns(senior=savings > np.median(savings))
    lindley.fit(table, label=label, out=(path := tmp_path / "model.lindley"), **QUIET)
    text, arrays = contents(path)
    written = np.array(re.findall(r"(?<![\w.])\d+\.\d+", text), float)
    stored = np.concatenate([written, *(each.ravel() for each in arrays)])
    cells = np.r_[salary, savings, 12345.67]
    standardised = [(each - each.mean()) / each.std() for each in (savings, salary)]
    assert not np.isclose(stored[:, None], cells, rtol=1e-7, atol=0).any()
    # Among thousands of numbers near 1, one may equal a standardised cell by chance.
    assert np.isclose(stored[:, None], np.ravel(standardised), rtol=2e-7, atol=0).any(0).sum() < 2


def test_word_vectors_move_with_the_model_and_no_folder_is_named(
    write_data, write_word_vectors, tmp_path, monkeypatch
):
    data, folder = write_data("texts", tmp_path / "texts", 30), tmp_path / "secret"
    folder.mkdir()
    rep = write_word_vectors(folder / "v.txt")
    expected = lindley.fit(data, rep=rep, out=folder / "m.lindley", **QUIET).predict_proba(data)
    text = contents(folder / "m.lindley")[0]
    assert "secret" not in text
    assert tmp_path.name not in text

    alone = shutil.copy(folder / "m.lindley", tmp_path)
    np.testing.assert_allclose(lindley.load_model(alone).predict_proba(data), expected)
    monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path / "another machine"))
    renamed = folder.rename(tmp_path / "renamed")
    found = lindley.load_model(renamed / "m.lindley").predict_proba(data)
    np.testing.assert_allclose(found, expected)
    with pytest.raises(lindley.InputError, match="beside the model"):
        lindley.load_model(alone).predict(data)
