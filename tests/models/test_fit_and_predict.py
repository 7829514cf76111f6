import io
import pydoc

import joblib
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.metrics import log_loss

import lindley
from lindley import InputError, LindleyWarning
from lindley.core import arrays

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


def blobs(rng, n):
    labels = rng.integers(3, size=n)
    return rng.normal(size=(n, 4)) + 1.5 * np.eye(3, 4)[labels], labels


def test_the_two_commands_go_from_picks_to_predictions(cli, write_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pl.read_csv(write_data("texts", tmp_path / "all", 90))
    table.drop("label").write_csv("pool.csv")
    assert cli("select", "pool.csv", "--budget", 20, "--out", "picks.csv").code == 0
    picks = pl.read_csv("picks.csv")
    picks.with_columns(label=table["label"].gather(picks["row"])).write_csv("picks.csv")

    fitted = cli("fit", "pool.csv", "--labels", "picks.csv", "--out", "animals.lindley")
    assert "3 classes from 20 labels of pool, beside 70 unlabelled rows" in fitted.out
    new = {"id": ["t1", "t2"], "note": ["x", "y"], "question": ["=owl nest", "the eel, a cod"]}
    pl.DataFrame(new).write_csv("new.csv")
    assert (
        cli("predict", "animals.lindley", "new.csv", "--probabilities", "--out", "p.csv").code == 0
    )
    found = pl.read_csv("p.csv")
    assert found.columns[:6] == ["row", "id", "predicted", "confidence", "novelty", "text"]
    assert found.select("id", "predicted", "text").rows() == [
        ("t1", "bird", "'=owl nest"),
        ("t2", "fish", "the eel, a cod"),
    ]
    assert_allclose(found["confidence"], found.select("^p_.*$").max_horizontal())


def test_the_figures_on_the_test_split_are_those_of_its_predictions(rng):
    (x, y), (x_test, y_test) = blobs(rng, 300), blobs(rng, 2000)
    model = lindley.fit({"x_train": x, "y_train": y, "x_test": x_test, "y_test": y_test})
    summary, probabilities = model.summary, model.predict_proba(x_test)
    assert summary["test_accuracy"] == pytest.approx((model.predict(x_test) == y_test).mean())
    assert summary["test_accuracy_low"] < summary["test_accuracy"] < summary["test_accuracy_high"]
    assert summary["test_log_loss"] == pytest.approx(log_loss(y_test, probabilities) / np.log(2))
    assert summary["test_confidence"] == pytest.approx(summary["test_accuracy"], abs=0.05)
    assert_allclose(lindley.fit((x, y)).predict_proba(x_test), probabilities, atol=1e-9)


def test_columns_are_matched_by_name_and_what_is_wrong_is_named(write_data, tmp_path, rng):
    table = pl.read_csv(write_data("numbers", tmp_path / "table", 60))
    model = lindley.fit(table)
    shuffled = table.select("age", pl.lit("x").alias("extra"), "weight")
    assert_array_equal(model.predict_proba(shuffled), model.predict_proba(table))
    with pytest.raises(InputError, match="'weight'"):
        model.predict(table.drop("weight"))
    with pytest.raises(InputError, match=r"\b5\b"):
        lindley.fit(blobs(rng, 30)).predict(np.ones((2, 5)))
    with pytest.raises(InputError, match="text"):
        lindley.fit(blobs(rng, 30)).predict(["a text"])


def test_predictions_depend_neither_on_the_chunks_nor_on_the_other_rows(
    write_data, tmp_path, monkeypatch
):
    model = lindley.fit(write_data("texts", tmp_path / "texts", 45))
    texts = ["owl nest", "qqq", "a bee", "zzz", "eel"]
    whole = model.predict_proba(texts)
    monkeypatch.setattr(arrays, "_CHUNK_NUMBERS", 1)
    with pytest.warns(LindleyWarning) as notices:
        assert_allclose(model.predict_proba(texts), whole, atol=1e-6)
    assert [str(each.message)[:11] for each in notices] == ["2 of 5 rows"]
    assert_allclose(model.predict_proba(texts[:1]), whole[:1], atol=1e-6)


@pytest.mark.parametrize("labels", [[-1, 1], [True, False], ["007", "b"]])
def test_predictions_compare_equal_to_the_labels_given(labels, rng):
    truth = np.array(labels * 15)
    inputs = rng.normal(size=(30, 2)) + 9 * (truth == labels[0])[:, None]
    assert (lindley.fit((inputs, truth)).predict(inputs) == truth).all()


@pytest.mark.parametrize("rep", ["raw", "pca:3"])
@pytest.mark.parametrize("exact_limit", [5000, 100])
@pytest.mark.parametrize("as_table", [False, True])
def test_a_linear_probes_weights_are_in_the_inputs_own_units(rep, exact_limit, as_table, rng):
    units = np.array([1, 1000, 0.01, 1]) if as_table else np.ones(4)
    (x, y), (new, _) = blobs(rng, 400), blobs(rng, 200)
    x, new = (each * units + 50 for each in (x, new))
    framed = (lambda values: pl.DataFrame(values, list("abcd"))) if as_table else np.asarray
    model = lindley.fit((framed(x), y), rep=rep, agent=lindley.Linear(exact_limit=exact_limit))
    by_weights = softmax(new @ model.weights.T + model.bias, axis=1)
    assert_allclose(by_weights, model.predict_proba(framed(new)), atol=0.06)
    assert model.feature_names == (tuple("abcd") if as_table else None)
    if rep == "raw":
        direction = (model.weights[1] - model.weights[0]) * units
        assert direction @ [-1, 1, 0, 0] / np.sqrt(2 * direction @ direction) > 0.95


def test_a_model_that_is_not_linear_has_no_weights(rng):
    model = lindley.fit(blobs(rng, 30))
    assert not hasattr(model, "weights")
    with pytest.raises(InputError, match="Fit with linear"):
        _ = model.weights


def test_a_model_on_given_vectors_takes_such_vectors(rng, tmp_path):
    vectors, labels = blobs(rng, 90)
    texts = [f"text {number}" for number in range(90)]
    lindley.fit((texts, labels), rep=vectors, agent="linear", out=tmp_path / "probe.lindley")
    model = lindley.load_model(tmp_path / "probe.lindley")
    assert (model.predict(vectors) == labels).mean() > 0.7
    assert model.weights.shape == (3, 4)


@pytest.mark.parametrize(
    ("labels", "message"),
    [([None] * 4, "no labels"), (["a", "a", None, None], "only the label 'a'")],
)
def test_a_model_needs_two_classes(labels, message):
    with pytest.raises(InputError, match=message):
        lindley.fit((np.eye(4), labels))


def test_predictions_replace_no_input_no_labels_and_nothing_else_unasked(write_data, tmp_path):
    data, out = write_data("numbers", tmp_path / "table", 30), tmp_path / "out.csv"
    model = lindley.fit(data)
    table = lindley.predict(model, data, out=out)
    assert table.columns == [
        "row",
        "id",
        "predicted",
        "confidence",
        "novelty",
        "weight",
        "age",
        "digest",
        "given",
    ]
    with pytest.raises(InputError, match="--force"):
        lindley.predict(model, data, out=out)
    lindley.predict(model, data, out=out, force=True)
    table.with_columns(label=pl.lit("fish")).write_csv(out)
    for path in (out, data):
        with pytest.raises(InputError, match="never overwritten"):
            lindley.predict(model, data, out=path, force=True)


def test_a_mapped_file_is_left_as_it_is(rng, tmp_path):
    x, y = blobs(rng, 50)
    np.save(tmp_path / "x.npy", x)
    edited, model = np.load(tmp_path / "x.npy", mmap_mode="c"), lindley.fit((x, y))
    edited[:] = x[::-1]
    assert_allclose(
        model.predict_proba(edited), model.predict_proba(tmp_path / "x.npy")[::-1], atol=1e-9
    )
    assert_array_equal(edited, x[::-1])


def test_a_classifier_beyond_the_exact_limit_can_be_pickled(rng):
    (x, y), file = blobs(rng, 60), io.BytesIO()
    classifier = lindley.AgentClassifier(lindley.GP(exact_limit=20, n_landmarks=16)).fit(x, y)
    joblib.dump(classifier, file)
    file.seek(0)
    assert_allclose(joblib.load(file).predict_proba(x), classifier.predict_proba(x), atol=1e-9)


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
@pytest.mark.extra
@pytest.mark.parametrize("kind", ["texts", "mixed"])
def test_one_row_is_a_series_or_a_dict(write_data, tmp_path, kind):
    frame = pytest.importorskip("pandas").read_csv(write_data(kind, tmp_path / kind, 30))
    model = lindley.fit(frame, progress=False)
    for row in (frame.iloc[1], frame.iloc[1].to_dict()):
        np.testing.assert_allclose(model.predict_proba(row), model.predict_proba(frame[1:2]))
    if kind == "texts":
        with pytest.raises(lindley.InputError, match="put it in a list"):
            model.predict("thanks " * 99)


def test_help_shows_the_data_options_and_a_session_describes_itself(rng):
    assert "label: The table's column" in pydoc.render_doc(lindley.fit)
    session = lindley.Session((rng.normal(size=(9, 2)), ["a", "b", *[None] * 7]), progress=False)
    assert "2 of 9 rows" in repr(session)
