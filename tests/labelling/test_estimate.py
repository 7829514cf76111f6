import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits

import lindley
from lindley import InputError

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(6, size=1500)
INPUTS = (RNG.normal(size=(6, 8))[TRUTH] + RNG.normal(0, 0.8, (1500, 8))).astype(np.float32)
POOL, TEST = INPUTS[:1000], (INPUTS[1000:], TRUTH[1000:])


def labels(rows, truth=TRUTH, origin=None):
    table = pl.DataFrame({"row": rows, "label": truth[rows]})
    return table if origin is None else table.with_columns(origin=pl.lit(origin))


def labelled_in_rounds(inputs, truth, n_rounds, size, **options):
    session = lindley.Session(inputs, progress=False, **options)
    for _ in range(n_rounds):
        for row in session.next(size).rows:
            session.record(row, truth[row])
    return session


def estimate(summary):
    return [summary[f"estimated_{end}"] for end in ("low", "accuracy", "high")]


@pytest.fixture(scope="module")
def picks():
    return labelled_in_rounds(POOL, TRUTH, 5, 30).labels


@pytest.fixture(scope="module")
def digits():
    return load_digits(return_X_y=True)


def test_select_and_fit_estimate_the_pool_where_leave_one_out_fails(picks, tmp_path):
    options = {"labels": picks, "progress": False}
    result = lindley.select(POOL, budget=1, test=TEST, **options)
    model = lindley.fit(POOL, out=tmp_path / "m.lindley", **options)
    rest, facts = np.setdiff1d(np.arange(1000), picks["row"]), result.summary
    truth = np.mean(model.predict(POOL[rest]) == TRUTH[rest])
    assert facts["labels_picked"]
    assert facts["accuracy"] < facts["estimated_low"] < truth
    assert abs(facts["estimated_accuracy"] - truth) < (truth - facts["accuracy"]) / 2
    assert facts["test_accuracy"] == pytest.approx(
        np.mean(model.predict(TEST[0]) == TEST[1]), abs=0.01
    )
    confidence = lindley.load_model(tmp_path / "m.lindley").predict_proba(POOL[rest]).max(axis=1)
    assert confidence.mean() == pytest.approx(model.summary["estimated_accuracy"], abs=1e-4)
    assert confidence.mean() == pytest.approx(facts["estimated_accuracy"], abs=0.01)
    line = "Estimated accuracy on the 850 unlabelled rows: 9"
    assert repr(result).startswith(line)
    assert line in repr(model)
    assert "On 500 test examples" in repr(result)


def test_the_terminal_shows_the_estimate_before_the_picks(picks, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("pool.npy", POOL)
    picks.select("row", "origin", "label").write_csv("labels.csv")
    done = cli("select", "pool.npy", "--labels", "labels.csv", "--budget", "3", "--out", "next.csv")
    assert done.out.startswith("Estimated accuracy")


def test_a_linear_model_from_picks_keeps_its_weights(picks):
    model = lindley.fit(POOL, labels=picks, agent="linear", progress=False)
    assert model.summary["labels_picked"]
    guesses = (POOL @ model.weights.T + model.bias).argmax(axis=1)
    assert np.mean(guesses == model.predict_proba(POOL).argmax(axis=1)) > 0.98


@pytest.mark.parametrize("n", [150, 1000])
def test_labels_that_look_random_are_taken_as_a_sample(n):
    model = lindley.fit(POOL, labels=labels(np.arange(n)), progress=False)
    assert model.summary["labels_picked"] is False
    assert model.summary["n_checked"] == n


@pytest.mark.parametrize("n_spam", [0, 1, 5])
def test_a_rare_class_gives_no_hint_to_stop(n_spam):
    truth = np.where(np.arange(1000) < n_spam, "spam", "ham")
    rounds = [labels(np.arange(*ends), truth) for ends in ((0, 60), (60, 90))]
    result = lindley.select(POOL, budget=1, labels=rounds, progress=False)
    assert ("may still be undiscovered" in repr(result)) == (n_spam < 3)
    assert "added" not in repr(result)
    if n_spam:
        assert "Always guessing the commonest class would score about 9" in repr(result)
        assert result.summary["recall"]["spam"] == 0
    else:
        assert result.summary["estimated_accuracy"] is None


def test_classes_that_no_random_label_shows_lower_the_estimate(rng):
    truth = rng.integers(100, size=1000)
    inputs = rng.normal(size=(100, 16))[truth] + rng.normal(0, 0.5, (1000, 16))
    model = lindley.fit(inputs, labels=labels(np.arange(100), truth), progress=False)
    right = np.mean(model.predict(inputs[100:]) == truth[100:])
    assert model.summary["estimated_low"] < right < model.summary["estimated_high"]
    assert model.summary["estimated_high"] < 0.8


def test_with_no_random_row_the_figure_is_called_an_opinion(picks):
    model = lindley.fit(POOL, labels=picks.with_columns(origin=pl.lit("picked")), progress=False)
    assert (model.summary["accuracy_basis"], model.summary["n_checked"]) == ("own opinion", 0)
    assert "opinion" in repr(model)
    assert "95%" not in repr(model)


def test_leaving_out_does_not_turn_balanced_noise_into_no_accuracy(rng):
    model = lindley.fit((rng.normal(size=(300, 3)), np.arange(300) % 3), progress=False)
    low, middle, high = estimate(model.summary)
    assert low < 1 / 3 < high
    assert middle == pytest.approx(1 / 3, abs=0.04)


def test_the_top_of_a_sorted_file_cannot_tell_until_random_rows_join_it(digits, rng):
    order = digits[1].argsort(kind="stable")
    inputs, truth = digits[0][order], digits[1][order]
    top = labels(np.arange(400), truth)
    model = lindley.fit(inputs, labels=top, progress=False)
    assert estimate(model.summary) == [None] * 3
    assert "Cannot tell" in repr(model)
    assert "drawn at random" in repr(model)
    with pytest.raises(InputError, match="Cannot tell"):
        lindley.forecast(inputs, labels=top, progress=False)

    drawn = rng.choice(np.arange(400, len(truth)), 100, replace=False)
    model = lindley.fit(inputs, labels=[top, labels(drawn, truth, "random")], progress=False)
    rest = np.setdiff1d(np.arange(400, len(truth)), drawn)
    low, _, high = estimate(model.summary)
    assert low < np.mean(model.predict(inputs[rest]) == truth[rest]) < high < low + 0.25


def test_picks_on_noise_come_to_a_coin_toss_even_without_checks(rng):
    found = []
    for seed in range(4):
        inputs, truth = rng.normal(size=(400, 8)), rng.integers(2, size=400)
        session = labelled_in_rounds(inputs, truth, 4, 25, checks=0, seed=seed)
        found.append(estimate(session.estimate()))
    low, middle, high = np.array(found).T
    assert np.sum((low < 0.5) & (high > 0.5)) >= 3
    assert np.median(middle) < 0.6


def test_a_rule_that_a_regression_misses_is_not_taken_for_noise(rng):
    inputs = rng.normal(size=(400, 20))
    session = labelled_in_rounds(inputs, abs(inputs[:, 0]) > 0.67, 3, 30, checks=0)
    assert session.estimate()["estimated_accuracy"] > 0.85


def test_one_group_is_named_as_the_reason():
    model = lindley.fit((POOL[:60], TRUTH[:60], np.zeros(60, int)), progress=False)
    assert (model.summary["accuracy_basis"], estimate(model.summary)) == ("one group", [None] * 3)


@pytest.mark.parametrize("n_speakers", [2, 5])
def test_a_few_groups_give_an_interval_that_holds_for_others_or_none(n_speakers, rng):
    def speakers(n, n_each):
        who = np.repeat(np.arange(n), n_each)
        labels, habits = rng.integers(2, size=len(who)), rng.normal([1, 0, 0], 0.7, size=(n, 3))
        inputs = rng.normal(size=(len(who), 3)) + (2 * labels[:, None] - 1) * habits[who]
        return pl.DataFrame(inputs).with_columns(label=labels, who=who)

    n_misses, others = 0, speakers(1000, 2)
    for _ in range(20):
        model = lindley.fit(speakers(n_speakers, 100), group="who", agent="linear", progress=False)
        truth = np.mean(model.predict(others.drop("label", "who")) == others["label"].to_numpy())
        low, high = model.summary["estimated_low"], model.summary["estimated_high"]
        n_misses += low is not None and not low <= truth <= high
    assert n_misses <= 3


def test_random_labels_of_near_copies_are_still_a_sample(rng):
    rows = rng.integers(150, size=1500)
    inputs = rng.normal(size=(150, 32))[rows] + rng.normal(0, 0.01, (1500, 32))
    inputs[:, :8] += 3 * (rows % 2)[:, None]
    model = lindley.fit(inputs, labels=labels(np.arange(400), rows % 2), progress=False)
    assert model.summary["accuracy_basis"] == "random rows"


@pytest.mark.parametrize("n_unlabelled", [0, 100])
def test_the_intervals_of_a_few_noise_labels_cover(n_unlabelled, rng):
    n_misses = 0
    for _ in range(20):
        inputs, truth = rng.normal(size=(30 + n_unlabelled, 5)), rng.integers(2, size=30)
        model = lindley.fit(inputs, labels=labels(np.arange(30), truth), progress=False)
        low, _, high = estimate(model.summary)
        n_misses += not low < 0.5 < high
    assert n_misses <= 3


@pytest.mark.parametrize("n_rows", [150, 600])
def test_one_label_of_each_class_cannot_tell(n_rows, rng):
    truth = np.arange(n_rows) % 150
    inputs = rng.normal(size=(150, 32))[truth] + rng.normal(size=(n_rows, 32))
    given = labels(np.arange(150), np.char.add("class ", truth.astype(str)))
    model = lindley.fit(inputs, labels=given, progress=False)
    assert estimate(model.summary) == [None] * 3
    assert "Cannot tell" in repr(model)
    shown = repr(lindley.select(inputs, labels=given, progress=False))
    assert shown.startswith("Cannot tell")
    assert "%" not in shown


@pytest.mark.parametrize("n_wrong", [0, 30])
def test_wrong_labels_are_said_to_hold_the_figure_down(n_wrong, digits, rng):
    rows = rng.permutation(len(digits[1]))[:912]
    inputs, given = digits[0][rows], digits[1][rows]
    given[:n_wrong] = (given[:n_wrong] + rng.integers(1, 10, n_wrong)) % 10
    options = {"labels": labels(np.arange(300), given), "progress": False}
    model, ahead = lindley.fit(inputs, **options), lindley.forecast(inputs, target=0.97, **options)
    assert model.summary["suspect_share"] == (pytest.approx(0.08, abs=0.03) if n_wrong else None)
    for result in (model, ahead):
        assert ("hold this figure down" in repr(result)) == bool(n_wrong)
    assert ahead.curves["n"].max() <= 912
    assert all(n is None or n <= 912 for n in ahead.table("targets")["labels"])
    assert ahead.curves.filter(n=300)["accuracy"].item() == model.summary["estimated_accuracy"]


def test_right_labels_of_a_hard_task_are_not_blamed(rng):
    for _ in range(8):
        truth = rng.integers(4, size=100)
        inputs = np.eye(4, 6)[truth] + rng.normal(0, 0.6, (100, 6))
        assert lindley.fit((inputs, truth), progress=False).summary["suspect_share"] is None


def test_a_few_blank_labels_do_not_become_the_subject():
    model = lindley.fit(POOL, labels=labels(np.arange(997)), progress=False)
    low, middle, high = estimate(model.summary)
    assert "rows like these" in repr(model)
    assert middle == pytest.approx(np.mean(model.predict(TEST[0]) == TEST[1]), abs=0.04)
    assert high - low < 0.06
