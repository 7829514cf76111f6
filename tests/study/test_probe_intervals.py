"""What `probe` claims must hold for other data like these."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
from scipy.special import log_softmax

import lindley
from lindley import LindleyWarning
from lindley.reporting import findings, render_latex


class MeanDifference:
    """An overconfident agent for two classes, whose fit costs next to nothing."""

    def observe(self, examples, rng):
        signs = 2.0 * examples.labels - 1
        return Direction(2 * signs @ examples.inputs / (len(examples) + 1))


@dataclass
class Direction:
    weights: np.ndarray

    def log_predictive(self, inputs):
        return log_softmax(np.outer(inputs @ self.weights, [-1, 1]), axis=1)


def probe(seed, separations, n_train=60, n_test=1500, positives=(0.5, 0.5), **settings):
    rng, rows = np.random.default_rng(seed), np.arange(n_train + n_test)
    labels = (rng.random(len(rows)) < np.repeat(positives, [n_train, n_test])).astype(int)
    views = {
        name: rng.normal(size=(len(rows), 20)) + each * np.outer(2 * labels - 1, np.eye(20)[0])
        for name, each in zip("ab", separations, strict=False)
    }
    train, test = ((part, labels[part]) for part in np.split(rows, [n_train]))
    settings = {"sizes": ["all"], "agent": MeanDifference(), "progress": False} | settings
    return lindley.probe(train, test=test, rep=views, **settings)


def test_representations_drawn_alike_seldom_get_a_leader():
    assert sum("yields the most" in repr(probe(seed, [1.3, 1.3])) for seed in range(20)) <= 2


def test_a_real_gap_is_found():
    assert "a yields the most" in repr(probe(0, [1.3, 0.9], n_train=1000))


def test_halves_are_fitted_only_where_subsets_overlap_much():
    def n_halves(**settings):
        return probe(0, [1], n_test=50, **settings).run.arrays["half_loss"].shape[2]

    assert [n_halves(sizes=[30]), n_halves(sizes=[31]), n_halves(repeats=1)] == [0, 1, 0]


def test_an_interval_does_not_depend_on_the_other_sizes():
    alone, among = (probe(0, [1], sizes=sizes).table("bands") for sizes in ([50], [5, 50, 60]))
    assert among.filter(n=50).equals(alone)


def test_intervals_that_take_the_training_set_as_given_say_so():
    run = probe(0, [2, 0.5]).run
    assert "Other training data" not in findings([run])[0][1]
    older = replace(run, arrays={"loss": run.arrays["loss"]})
    for each, covered in (
        (older, "but not the drawing of the training set"),
        (probe(0, [2, 0.5], repeats=1).run, "test examples alone"),
    ):
        [(_, finding)] = findings([each])
        assert "yields the most" not in finding
        assert finding.endswith("Other training data could give another result.")
        assert covered in render_latex([each])


def test_a_small_test_set_is_called_small_and_proves_no_perfection():
    result = probe(0, [9], n_test=10)
    value, low = result.table("bands").filter(measure="accuracy").select("value", "low").row(0)
    assert (value, low) == pytest.approx((1, 0.722), abs=0.001)
    assert "A test set of 10 examples is too small" in repr(result)


def test_the_inputs_are_not_credited_with_a_shift_in_the_labels():
    with pytest.warns(LindleyWarning, match="frequencies differ"):
        run = probe(0, [0], n_train=500, positives=(0.1, 0.9)).run
    older = replace(run, data={key: run.data[key] for key in run.data.keys() - {"label_shift"}})
    for each in (run, older):
        [(_, finding)] = findings([each])
        assert "yields" not in finding
        assert "Do not credit the inputs" in finding


def test_a_run_with_the_pool_says_so_and_is_told_from_those_without():
    run = probe(0, [2], n_test=50).run
    older = {key: each for key, each in run.settings.items() if key != "pool"}
    runs = [replace(run, settings=each) for each in (older, older | {"pool": True})]
    (title, finding), (pool_title, pool_finding) = findings(runs)
    assert pool_title == f"{title} · with unlabelled inputs"
    assert "unlabelled" not in finding
    assert pool_finding.startswith("With 60 labels and the unlabelled training inputs,")


def test_an_earlier_lead_is_told_only_if_it_lasts():
    run = probe(0, [3, 0.5], n_test=500, sizes=range(1, 21)).run

    def finding(n_sizes):
        rows = [(1, n_sizes, "b", True), (n_sizes + 1, 20, "a", True)]
        leads = pl.DataFrame(rows, ["n_from", "n_to", "representation", "clear"], orient="row")
        leads = leads.with_columns(agent=pl.lit(run.settings["agents"][0]))
        return findings([replace(run, tables={**run.tables, "leads": leads})])[0][1]

    assert "instead" not in finding(2)
    assert finding(3).endswith("With 1 to 3 labels, b leads instead.")


def test_a_rare_class_that_is_always_found_is_not_called_certain(rng):
    def draw(labels):
        return rng.normal(size=(len(labels), 2)) + 20 * labels[:, None], labels

    train, test = draw(np.arange(60) % 2), draw(1 * (np.arange(800) < 3))
    result = lindley.probe(train, test=test, agent="linear", sizes=[20], repeats=2, progress=False)
    bands = {row["measure"]: row for row in result.table("bands").to_dicts()}
    assert bands["accuracy"]["low"] > 0.99
    for measure in ("auroc", "macro_f1", "balanced_accuracy"):
        assert bands[measure]["low"] < 0.8 < bands[measure]["value"]


def test_small_subsets_of_a_few_training_groups_allow_for_other_groups(rng):
    def speakers(split, n_speakers, n_each):
        who = np.repeat(np.arange(n_speakers), n_each)
        labels, habits = rng.integers(2, size=len(who)), rng.normal([1, 0, 0], size=(n_speakers, 3))
        inputs = rng.normal(size=(len(who), 3)) + (2 * labels[:, None] - 1) * habits[who]
        own = {"label": labels, "who": [f"{split} {each}" for each in who], "split": split}
        return pl.DataFrame(inputs).hstack(pl.DataFrame(own))

    def band():
        table = pl.concat([speakers("train", 6, 80), speakers("test", 300, 3)])
        result = lindley.probe(table, group="who", agent="linear", sizes=[100], progress=False)
        return result.table("bands").filter(measure="bayesian_mi")

    bands = pl.concat(band() for _ in range(25))
    assert bands.select(pl.mean("value").is_between("low", "high").sum()).item() >= 21


def test_no_interval_reaches_beyond_the_entropy_of_the_labels():
    bands = probe(0, [1], n_train=10, n_test=12).table("bands")
    highs = dict(bands.select("measure", "high").rows())
    assert highs["bayesian_mi"] == highs["entropy"]
