"""A pool with 2% spam, on which accuracy misleads."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import lindley
from lindley import InputError, LindleyWarning

N = 1000
SPAM = np.arange(N) % 50 == 0
LABELS = np.where(SPAM, "spam", "ham")


@pytest.fixture
def noise(rng):
    """Inputs in which spam looks like the rest, so that no model finds it."""
    return rng.normal(size=(N, 12))


@pytest.fixture
def inputs(noise):
    return noise + 5 * np.outer(SPAM, np.eye(12)[0])


def labels_of(rows):
    return pl.DataFrame({"row": rows, "label": LABELS[rows]})


def test_simulate_says_what_the_commonest_class_alone_scores(noise, cli, tmp_path):
    np.savez(tmp_path / "pool.npz", x_train=noise, y_train=LABELS, x_test=-noise, y_test=LABELS)
    options = ("--budget", 30, "--every", 10, "--trials", 2, "--agent", "linear")
    shown = cli("simulate", tmp_path / "pool.npz", *options, "--out", tmp_path / "run").out
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    for text in (shown, page):
        assert "commonest class already scores 98.0%" in text
        assert "touches 95%" not in text
    assert "Recall and precision" in page
    last = pl.read_csv(tmp_path / "run" / "curves.csv").filter(n=30, method="variance")
    assert last["accuracy"].min() > 0.9
    assert last["balanced_accuracy"].max() < 0.6
    spam = pl.read_csv(tmp_path / "run" / "details" / "by_label.csv").filter(label="spam")
    assert spam.filter(method="variance")["count"].item() == 20
    assert spam.filter(method="variance")["recall"].item() == pytest.approx(
        2 * last["balanced_accuracy"].mean() - 1, abs=0.05
    )


def test_probe_and_fit_give_scikit_learn_s_figures(noise):
    labels = np.array(["a", "b", "c"])[np.digitize(noise[:, 0] + noise[:, 1], [1.2, 2.2])]
    x, y, truth = noise[:, 1:], labels[:200], labels[200:]
    data = {"x_train": x[:200], "y_train": y, "x_test": x[200:], "y_test": truth}
    model = lindley.fit(data, agent="linear", progress=False)
    guesses = model.predict(x[200:])
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, guesses, zero_division=np.nan
    )
    assert list(model.summary["test_recall"].values()) == pytest.approx(recall)
    assert model.summary["test_macro_f1"] == pytest.approx(f1.mean())
    assert f"commonest class scores an accuracy of {np.mean(truth == 'a'):.1%}" in repr(model)

    result = lindley.probe(data, agent="linear", sizes=[20, "all"], repeats=1, progress=False)
    last, by_label = result.curves.filter(n=200), result.table("by_label").filter(n=200)
    # The order of the examples may tip a close call.
    assert last["macro_f1"].item() == pytest.approx(f1.mean(), abs=0.02)
    assert last["balanced_accuracy"].item() == pytest.approx(recall.mean(), abs=0.02)
    assert by_label["recall"].to_numpy() == pytest.approx(by_label["accuracy"].to_numpy())
    assert by_label["precision"][0] == pytest.approx(precision[0], abs=0.02)
    assert "Always guessing the commonest class" in repr(result)


def test_select_gives_no_hint_to_stop_while_it_has_found_no_spam(noise):
    ham = np.flatnonzero(~SPAM)[:90]
    rounds = [labels_of(ham[:60]), labels_of(ham[60:])]
    for first in ([], [labels_of([0])]):
        result = lindley.select(noise, budget=5, labels=first + rounds, progress=False)
        assert "may still be undiscovered" in repr(result)
        assert "added" not in repr(result)
    assert result.summary["recall"]["spam"] == 0
    assert "spam 0%" in repr(result)


@pytest.mark.parametrize("agent", ["gp", "linear"])
def test_find_has_most_of_a_rare_class_from_one_example(inputs, agent):
    session = lindley.Session(inputs, labels_of([0]), agent=agent, progress=False)
    for _ in range(4):
        for row in session.next(10, find="Spam").rows:
            session.record(row, LABELS[row])
    assert session.labels["label"].eq("spam").sum() >= 16  # Random picks would find 1.


def test_find_in_the_shell_counts_what_the_last_round_found(inputs, cli, tmp_path):
    np.save(tmp_path / "pool.npy", inputs)
    labels_of([0, 50, 1]).write_csv(tmp_path / "first.csv")
    options = ("--labels", tmp_path / "first.csv", "--out", tmp_path / "picks.csv")
    shown = cli("select", tmp_path / "pool.npy", "--find", "spam", "--budget", 10, *options).out
    picks = pl.read_csv(tmp_path / "picks.csv")
    assert SPAM[picks["row"]].sum() >= 8
    assert not set(picks["row"]) & {0, 50, 1}
    assert "likeliest to be 'spam', as were 2 of the last 3 label(s)" in shown


def test_find_explores_until_it_has_an_example(inputs):
    options = {"budget": 5, "labels": labels_of([1, 2]), "progress": False}
    with pytest.warns(LindleyWarning, match="No row has the label 'spam' yet"):
        hunted = lindley.select(inputs, find="spam", **options)
    assert hunted.picks.equals(lindley.select(inputs, **options).picks)


def test_find_needs_classes(inputs):
    labels = pl.DataFrame({"row": [0, 1], "label": [0.5, 1.7]})
    with pytest.raises(InputError, match="--find needs classes"):
        lindley.select(inputs, budget=1, labels=labels, find=0.5, label_type="number")
