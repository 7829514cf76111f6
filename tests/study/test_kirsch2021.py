"""The preset of Kirsch & Gal 2021, and cleaning by an ensemble."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import lindley
from lindley import InputError, selection
from lindley.agents import Linear, SklearnAgent
from lindley.core.marginal import log_marginal
from lindley.datasets import read_table
from lindley.study.simulate._presets import paper_initial, paper_validation

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

IMAGES, DIGITS = load_digits().images, load_digits().target
DATA = {
    "x_train": IMAGES[:400],
    "y_train": DIGITS[:400],
    "x_test": IMAGES[400:600],
    "y_test": DIGITS[400:600],
}
TRUTH = np.arange(300) % 3
CLUSTERS = 6 * np.eye(3)[TRUTH] + np.random.default_rng(0).normal(size=(300, 3))
WRONG = np.arange(30)
NOISY = np.where(np.arange(300) < len(WRONG), (TRUTH + 1) % 3, TRUTH)


class Spy:
    """The add-one agent, keeping the rows that it is shown; an input is its own row number."""

    def __init__(self):
        self.shown, self.validation = [], None

    def with_validation(self, validation):
        self.validation = set(validation.inputs[:, 0])
        return self

    def observe(self, examples, rng):
        self.shown.append(examples)
        return self

    def log_predictive(self, inputs):
        last = self.shown[-1]
        return np.tile(log_marginal(last.labels, last.n_classes), (len(inputs), 1))


def test_mnist_gets_the_authors_initial_rows_and_1024_others_for_validation(real_data):
    mnist = lindley.load(real_data / "mnist.npz")
    initial, validation = paper_initial(mnist, seed=3), paper_validation(mnist, seed=3)
    assert initial[[0, 1, -1]].tolist() == [51348, 49110, 27015]
    assert len(set(validation) - set(initial)) == 1024


def test_all_trials_start_from_two_of_each_class_and_never_pick_a_validation_row():
    spy, rows = Spy(), np.arange(100.0)[:, None]
    data = {"x_train": rows, "y_train": TRUTH[:100], "x_test": rows[:9], "y_test": TRUTH[:9]}
    result = lindley.simulate(
        data, preset="kirsch2021", agent=spy, method="entropy", budget=100, trials=2, every=100
    )
    starts = {tuple(sorted(each.inputs[:, 0])) for each in spy.shown if len(each) == 6}
    assert [sorted(TRUTH[list(map(int, start))]) for start in starts] == [[0, 0, 1, 1, 2, 2]]
    assert result.curves["n"].unique().sort().to_list() == [6, 80]
    assert len(spy.validation) == 20
    assert not spy.validation & set(result.table("picks")["row"])


@pytest.mark.extra
def test_the_preset_on_the_command_line_trains_their_lenet(cli, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from lindley.study.simulate import _presets

    assert _presets._TRAINING["patience"] * 64 == 20 * 1024
    monkeypatch.setitem(_presets._TRAINING, "steps", 20)
    np.savez(tmp_path / "digits.npz", **DATA)
    flags = ["--preset", "kirsch2021", "--budget", "21", "--trials", "1", "--draws", "4"]
    outcome = cli("simulate", tmp_path / "digits.npz", *flags, "--out", tmp_path / "run")
    assert outcome.code == 0
    run = lindley.store.read_run(tmp_path / "run")
    assert "stops early on 80 validation labels" in " ".join(run.warnings)
    assert run.settings["methods"] == ["csd", "bald", "uniform"]
    assert run.provenance["agents"]["lenet"]["patience"] == 320
    assert run.tables["curves"]["accuracy"].max() > 0.3


def test_an_unknown_preset_is_refused():
    with pytest.raises(InputError, match="Did you mean 'kirsch2021'"):
        lindley.simulate(DATA, budget=30, preset="kirsch")


@pytest.mark.parametrize("agent", [Linear(), SklearnAgent(KNeighborsClassifier(1))])
def test_cleaning_finds_wrong_labels_even_with_an_agent_that_memorises_them(agent, rng):
    found = selection.suspects(agent, CLUSTERS, NOISY, "abc", rng=rng)
    assert len(set(WRONG) - set(found.rows)) <= 3
    assert len(found.rows) < 90
    assert (np.diff(found.scores) <= 0).all()
    wrong = np.isin(found.rows, WRONG)
    assert (found.suggested[wrong] == TRUTH[found.rows[wrong]]).mean() > 0.8


def test_copies_in_a_group_do_not_vouch_for_their_wrong_label(rng):
    inputs, labels, groups = (np.repeat(each, 3, axis=0) for each in (CLUSTERS, NOISY, range(300)))
    agent = SklearnAgent(KNeighborsClassifier(1))
    found = selection.suspects(agent, inputs, labels, "abc", rng=rng, groups=groups)
    assert len(set(WRONG) - set(groups[found.rows])) <= 5


def test_cleaning_leaves_most_of_every_class_when_nothing_can_be_learnt(rng):
    labels = np.r_[np.arange(200) % 2, 2, [-1] * 9]
    found = selection.suspects(Linear(), rng.normal(size=(210, 4)), labels, "abc", rng=rng)
    assert found.rows.max() < 200
    assert (
        10 <= np.bincount(labels[found.rows]).min() <= np.bincount(labels[found.rows]).max() <= 60
    )


def test_cleaning_keeps_csd_from_the_labels_that_a_simulation_made_wrong():
    def share_wrong(clean):
        options = {"budget": 15, "initial": 6, "trials": 2, "label_noise": 0.2, "every": 9}
        result = lindley.simulate(
            (CLUSTERS, TRUTH), agent="linear", method="csd", clean=clean, progress=False, **options
        )
        return result.table("picks").filter(method="csd")["wrong"].mean()

    assert share_wrong(clean=False) > 0.5
    assert share_wrong(clean=True) == 0


def test_coreset_lists_what_cleaning_dropped_and_keeps_corrections(cli, tmp_path):
    table = pl.DataFrame(CLUSTERS).with_columns(label=pl.Series(["a", "b", "c"])[NOISY])
    table.write_csv(data := tmp_path / "data.csv")
    command = ("coreset", data, "--clean", "--budget", 9, "--out", tmp_path / "picks.csv")
    outcome = cli(*command, "--method", "csd")
    dropped = pl.read_csv(listed := tmp_path / "picks.dropped.csv")
    assert f"Cleaning dropped {len(dropped)} rows" in " ".join(outcome.out.split())
    assert set(dropped["row"][:30]) == set(WRONG)
    assert dropped["suggested"][:30].to_list() == ["abc"[TRUTH[row]] for row in dropped["row"][:30]]
    assert not set(map(int, read_table(tmp_path / "picks.csv")["row"])) & set(dropped["row"])

    dropped.with_columns(label=pl.coalesce("suggested", "label")).write_csv(listed)
    assert "never overwritten" in " ".join(cli(*command, "--force").err.split())


def test_cleaning_a_handful_of_rows_is_refused():
    with pytest.raises(InputError, match="at least 10 labelled rows"):
        lindley.coreset((CLUSTERS[:6], TRUTH[:6]), budget=3, clean=True)
