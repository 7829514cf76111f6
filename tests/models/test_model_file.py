import json
import pickle
import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import lindley
from lindley import InputError
from lindley.core.values import NotPlainError, flatten, restore
from lindley.models._file import FORMAT_VERSION


@pytest.fixture
def data(rng):
    labels = np.arange(40) % 2
    return rng.normal(size=(40, 3)) + 2 * labels[:, None], labels


@pytest.fixture
def saved(data, tmp_path):
    lindley.fit(data, out=tmp_path / "model.lindley", progress=False)
    return tmp_path / "model.lindley"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def replacing(old, new):
    def change(members):
        assert old in members["model.json"]
        members["model.json"] = members["model.json"].replace(old, new)

    return change


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
        lambda parts: (
            st.lists(parts).map(tuple)
            | st.dictionaries(st.sampled_from(["array", "kind", "mapping", "fields"]), parts)
        ),
    )
)
def test_plain_values_survive_json(value):
    description, arrays = flatten(value)
    assert restore(json.loads(json.dumps(description)), arrays) == value


@pytest.mark.parametrize("value", [len, {1: 2}, np.array([None]), (object(),)])
def test_other_values_are_refused(value):
    with pytest.raises(NotPlainError):
        flatten(value)


def test_the_file_holds_arrays_and_json_and_says_where_it_came_from(saved):
    with np.load(saved, allow_pickle=False) as archive:
        members = {name: archive[name] for name in archive.files}
    about = json.loads(members.pop("model.json"))
    assert all(each.dtype.kind in "biuf" for each in members.values())
    assert (about["format_version"], about["classes"]) == (FORMAT_VERSION, ["0", "1"])
    assert about["provenance"]["versions"]["lindley"] == lindley.__version__
    assert repr(lindley.load_model(saved)).startswith("gp on raw learnt 2 classes from 40 labels")


def test_a_file_that_is_cut_anywhere_gets_a_message(saved):
    whole = saved.read_bytes()
    for size in np.linspace(2, len(whole) - 1, 25).astype(int):
        saved.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"model\.lindley is damaged or cut short"):
            lindley.load_model(saved)


def test_a_changed_byte_never_changes_a_prediction_silently(saved, data, rng):
    whole, expected = saved.read_bytes(), lindley.load_model(saved).predict_proba(data[0])
    for place in rng.integers(len(whole), size=80):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x11]) + whole[place + 1 :])
        try:
            model = lindley.load_model(saved)
        except InputError:
            continue
        np.testing.assert_allclose(model.predict_proba(data[0]), expected, atol=1e-12)


def test_foreign_files_get_a_message(tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps(LogisticRegression()))
    (tmp_path / "empty").touch()
    np.savez(tmp_path / "arrays.npz", x=np.ones(3))
    for name in ("pickled", "empty", "arrays.npz"):
        with pytest.raises(InputError, match=f"{name} is not a Lindley model"):
            lindley.load_model(tmp_path / name)
    with pytest.raises(InputError, match="no model file"):
        lindley.load_model(tmp_path / "absent")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (replacing(b'"format_version": ', b'"format_version": 99'), "format 99.*Upgrade"),
        (replacing(b'"kind": "raw.numbers"', b'"kind": "pathlib.Path"'), "not know, .pathlib.Path"),
        (lambda members: members.pop("0.npy"), "damaged"),
        (lambda members: members.update({"0.npy": pickle.dumps([1])}), "damaged"),
    ],
)
def test_a_later_or_altered_file_gets_a_message(saved, cli, change, message, tmp_path):
    rewrite(saved, change)
    with pytest.raises(InputError, match=message):
        lindley.load_model(saved)
    assert cli("predict", saved, "new.csv", "--out", tmp_path / "out.csv").code == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rep": np.tanh}, "its representation tanh is code"),
        ({"agent": lindley.SklearnAgent(LogisticRegression())}, "its agent is code"),
    ],
)
def test_foreign_code_works_in_memory_and_is_not_saved(data, options, message, tmp_path):
    model = lindley.fit(data, **options)
    assert (model.predict(data[0]) == data[1]).mean() > 0.8
    for save in (model.save, lambda path: lindley.fit(data, out=path, **options)):
        with pytest.raises(InputError, match=message):
            save(tmp_path / "model.lindley")
    assert not list(tmp_path.iterdir())


def test_only_the_same_model_is_replaced_without_force(saved, data):
    lindley.fit(data, out=saved)
    with pytest.raises(InputError, match="--force"):
        lindley.fit(data, agent="linear", out=saved)
    assert lindley.load_model(saved).summary["agent"] == "gp"
    lindley.fit(data, agent="linear", out=saved, force=True)
    assert lindley.load_model(saved).summary["agent"] == "linear"


def test_changed_word_vectors_are_named(write_data, write_word_vectors, tmp_path):
    rep, path = write_word_vectors(tmp_path / "words.vec"), tmp_path / "model.lindley"
    with pytest.warns(lindley.LindleyWarning):
        lindley.fit(write_data("texts", tmp_path / "texts", 30), rep=rep, out=path)
    with pytest.warns(lindley.LindleyWarning, match="1 of 1 texts have no word"):
        assert lindley.load_model(path).predict_proba(["unheard"]).shape == (1, 3)
    (tmp_path / "words.vec").write_text("owl 1 2 3")
    with pytest.raises(InputError, match=r"no longer at .*words\.vec"):
        lindley.load_model(path).predict(["owl"])


def test_neither_a_stray_cell_nor_a_path_is_saved_with_the_warnings(tmp_path):
    cells = [str(number) for number in np.linspace(0, 1, 200).round(3)]
    table = pl.DataFrame({"x": ["private words", *cells[1:]], "y": cells[::-1]})
    (labels := tmp_path / "secret" / "a.csv").parent.mkdir()
    labels.write_text("row,label\n1,a\n2,a\n190,b\n191,B\n")
    with pytest.warns(lindley.LindleyWarning):
        model = lindley.fit(table, labels=labels, out=tmp_path / "model.lindley")
    with zipfile.ZipFile(tmp_path / "model.lindley") as archive:
        content = b"".join(map(archive.read, archive.namelist())).decode("ascii", "ignore")
    for private in ("private words", "secret"):
        assert private in " ".join(model.warnings)
        assert private not in content
