import json
import threading
import warnings
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit, log_softmax
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import lindley
from lindley import GP, InputError, LindleyWarning, Linear, SklearnAgent, probing
from lindley.representations._representation import Representation

QUICK = {"sizes": [0, 10, 60], "repeats": 2, "progress": False}


@pytest.fixture
def data(rng):
    labels = rng.integers(3, size=150)
    return rng.normal(size=(150, 4)) + 2 * np.eye(3, 4)[labels], labels


@pytest.fixture
def npz(data, tmp_path):
    np.savez(tmp_path / "data.npz", x=data[0], y=data[1])
    return tmp_path / "data.npz"


@pytest.fixture
def treebank(tmp_path, rng):
    """Each of 60 word types has one tag; the types from 40 up occur only in the test split."""
    for split, n_types in (("train", 40), ("test", 60)):
        lines = []
        for sentence in rng.integers(n_types, size=(80, 5)):
            for position, word in enumerate(sentence, 1):
                tag = ("NOUN", "VERB", "ADJ")[word % 3]
                lines.append(f"{position}\tw{word}\t_\t{tag}\t_\t_\t{position - 1}\tdep\t_\t_\n")
            lines.append("\n")
        (tmp_path / f"xx-ud-{split}.conllu").write_text("".join(lines))
    return tmp_path


def last(result, measure):
    return result.table("bands").filter(measure=measure).row(-1, named=True)


def test_the_command_writes_the_files_of_the_contract(cli, npz, tmp_path):
    out = tmp_path / "run"
    arguments = ["--rep", "raw", "--rep", "pca:1", "--agent", "gp", "--agent", "linear"]
    outcome = cli("probe", npz, *arguments, "--sizes", "0,10,all", "--repeats", 2, "--out", out)
    assert outcome.code == 0
    assert "N = 120" in outcome.out
    assert all((out / name).stat().st_size for name in ("report.html", "curves.png", "curves.pdf"))
    curves = pl.read_csv(out / "curves.csv")
    assert ",".join(curves.columns) == (
        "task,representation,agent,n,repeat,entropy,conditional_entropy,bayesian_mi,accuracy,"
        "balanced_accuracy,macro_f1,auroc,test"
    )
    assert len(curves) == 2 * 2 * 3 * 2
    assert curves.filter(n=0)["bayesian_mi"].to_list() == [0] * 8
    np.testing.assert_allclose(curves.filter(n=0)["entropy"], np.log2(3))
    difference = curves["entropy"] - curves["conditional_entropy"]
    np.testing.assert_allclose(curves["bayesian_mi"], difference, atol=1e-12)
    results = json.loads((out / "results.json").read_text())
    assert results["format_version"] == 1
    assert results["summary"]["leads"][-1]["representation"] == "raw"
    with np.load(out / "details" / "arrays.npz") as details:
        loss = details["loss"].sum(axis=-1) / details["group_sizes"].sum()
    np.testing.assert_allclose(loss.swapaxes(1, 2).ravel(), curves["conditional_entropy"], 1e-5)


def test_a_second_run_fits_nothing_and_a_changed_one_does(data, monkeypatch):
    first = lindley.probe(data, **QUICK)
    monkeypatch.setattr(probing, "curve_on_test_sets", lambda *_, **__: pytest.fail("fitted again"))
    assert_frame_equal(lindley.probe(data, **QUICK).curves, first.curves, check_exact=True)
    for change in ({"seed": 1}, {"agent": GP(n_landmarks=9)}, {"rep": data[0] + 1}):
        with pytest.raises(pytest.fail.Exception):
            lindley.probe(data, **QUICK, **change)


@pytest.mark.parametrize(
    ("agent", "memory", "in_threads"),
    [("gp", 1e12, True), ("gp", 0, False), (SklearnAgent(LogisticRegression()), 1e12, False)],
)
def test_curves_share_the_cores_only_where_that_is_safe(
    data, monkeypatch, tmp_path, agent, memory, in_threads
):
    with threadpool_limits(1):
        alone = lindley.probe(data, **QUICK, agent=agent)
    measure, threads = probing.curve_on_test_sets, set()

    def watched(*arguments, **keywords):
        threads.add(threading.current_thread())
        return measure(*arguments, **keywords)

    monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path / "another cache"))
    monkeypatch.setattr(probing, "curve_on_test_sets", watched)
    monkeypatch.setattr("lindley.study.probe._fitting.free_memory", lambda: memory)
    with threadpool_limits(2):
        assert_frame_equal(
            lindley.probe(data, **QUICK, agent=agent).curves, alone.curves, abs_tol=1e-3
        )
    assert (threads != {threading.main_thread()}) == in_threads


def test_a_point_does_not_depend_on_what_else_is_asked_for(data):
    alone = lindley.probe(data, sizes=[10], repeats=1, progress=False).curves
    among = lindley.probe(data, rep=["pca:2", "raw"], **QUICK).curves
    assert_frame_equal(among.filter(representation="raw", n=10, repeat=0), alone, abs_tol=1e-3)


@pytest.mark.parametrize("sizes", [[10, "all"], ["all"]])
def test_the_full_size_is_fitted_once_and_changes_no_result(data, sizes, monkeypatch):
    def probe():
        return lindley.probe(data, agent="linear", sizes=sizes, repeats=3, progress=False)

    once = probe()
    assert once.curves.filter(n=120)["bayesian_mi"].n_unique() == 1
    monkeypatch.setattr(
        "lindley.study.probe._plan.ProbePlan.shares_full_size", lambda *_, **__: False
    )
    for table in ("bands", "lengths"):
        assert_frame_equal(once.table(table), probe().table(table), abs_tol=5e-3)


def test_a_point_reads_no_label_beyond_its_size_and_no_other_test_row(data):
    inputs, labels = data

    def losses(train_labels, test_inputs):
        split = {"x_train": inputs[:100], "y_train": train_labels}
        split |= {"x_test": test_inputs, "y_test": labels[100:]}
        result = lindley.probe(split, rep="pca:2", sizes=[30], order="file", repeats=1)
        return result.run.arrays["loss"][..., :10]

    changed_labels = np.r_[labels[:30], (labels[30:100] + 1) % 3]
    changed_inputs = np.r_[inputs[100:110], 50 + inputs[110:]]
    np.testing.assert_array_equal(
        losses(changed_labels, changed_inputs), losses(labels[:100], inputs[100:])
    )


def test_nats_are_bits_times_ln_2(data):
    bits, nats = (lindley.probe(data, unit=unit, **QUICK) for unit in ("bits", "nats"))
    np.testing.assert_allclose(nats.curves["bayesian_mi"], bits.curves["bayesian_mi"] * np.log(2))
    np.testing.assert_array_equal(nats.curves["accuracy"], bits.curves["accuracy"])
    ratios = (nats.table("lengths")["value"] / bits.table("lengths")["value"]).to_list()
    assert ratios == pytest.approx([np.log(2)] * 3 + [1, 1])


def test_results_by_label_add_up_to_the_whole(data):
    result = lindley.probe(data, **QUICK)
    by_label = result.table("by_label").filter(n=60)
    whole = np.average(by_label["bayesian_mi"], weights=by_label["count"])
    assert whole == pytest.approx(last(result, "bayesian_mi")["value"])


def test_random_vectors_memorise_words_and_have_no_selectivity(treebank):
    result = lindley.probe(treebank, rep="random:64", control=True, sizes=["all"], progress=False)
    assert last(result, "accuracy_seen")["value"] == 1
    assert last(result, "bayesian_mi_seen")["value"] > 1.4
    assert abs(last(result, "bayesian_mi_unseen")["value"]) < 0.2
    assert last(result, "control_bayesian_mi")["value"] > 0.7
    assert abs(last(result, "selectivity")["value"]) < 0.2


def test_a_representation_adds_nothing_to_itself(data):
    result = lindley.probe(data, rep="raw", given="raw", repeats=2, progress=False)
    assert result.curves["added_information"].abs().max() < 0.05


def test_given_finds_a_known_conditional_mi(rng):
    inputs = rng.normal(size=(8000, 2))
    chance = expit(1.5 * inputs[:, 0] + 2.5 * inputs[:, 1])
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    both = expit(1.5 * nodes[:, None] + 2.5 * nodes)
    weights /= weights.sum()

    def bits(p):
        return -(p * np.log2(p + 1e-300) + (1 - p) * np.log2(1 - p + 1e-300))

    truth = weights @ bits(both @ weights) - weights @ bits(both) @ weights
    result = lindley.probe(
        (inputs, (rng.random(8000) < chance).astype(int)),
        rep=1000 * inputs[:, 1:],
        given=inputs[:, :1],
        sizes=[1500],
        repeats=1,
        progress=False,
    )
    assert truth > 0.3
    assert last(result, "added_information")["value"] == pytest.approx(truth, abs=0.1)


@dataclass
class NearestMean:
    """An agent and its belief, whose fit costs next to nothing."""

    means: np.ndarray | None = None

    def observe(self, examples, rng):
        one_hot = np.eye(examples.n_classes)[examples.labels]
        return NearestMean(examples.inputs.T @ one_hot / (one_hot.sum(axis=0) + 1))

    def log_predictive(self, inputs):
        return log_softmax(inputs @ self.means - np.square(self.means).sum(axis=0) / 2, axis=1)


def test_the_interval_of_a_difference_between_equals_covers_zero():
    def covers(seed):
        rng = np.random.default_rng(seed)
        labels = rng.integers(3, size=700)
        groups = np.arange(700) // 5
        views = [
            np.eye(3, 4)[labels] + rng.normal(size=(700, 4)) + rng.normal(size=(140, 4))[groups] / 2
            for _ in range(2)
        ]
        losses = np.empty((2, 5, 200))
        for view, inputs in enumerate(views):
            data = lindley.Examples(inputs, labels, ("a", "b", "c"), groups)
            for repeat in range(5):
                train = data[probing.ordering(500, "random", seed, repeat)[:60]]
                curve = probing.learning_curve(NearestMean(), train, data[500:], [60])
                losses[view, repeat] = curve.loss[0]
        return probing.mean_on_test(losses[0] - losses[1], groups[:200]).sign == 0

    assert 0.90 <= np.mean([covers(seed) for seed in range(200)]) <= 0.99


def test_notices_are_kept_even_if_warnings_are_silenced(data):
    with warnings.catch_warnings(action="ignore"):
        result = lindley.probe(data, sizes=[10, 999], repeats=1, progress=False)
    assert any("curves end there" in notice for notice in result.run.warnings)


def test_repeats_in_file_order_get_a_notice(data):
    with pytest.warns(LindleyWarning, match="same subsets"):
        lindley.probe(data, order="file", **QUICK)


def test_another_study_s_results_need_force(data, tmp_path):
    lindley.probe(data, out=tmp_path, **QUICK)
    before = (tmp_path / "curves.csv").read_text()
    with pytest.raises(InputError, match="seed"):
        lindley.probe(data, out=tmp_path, seed=1, **QUICK)
    assert (tmp_path / "curves.csv").read_text() == before
    lindley.probe(data, out=tmp_path, seed=1, force=True, **QUICK)
    assert (tmp_path / "curves.csv").read_text() != before


@pytest.mark.parametrize("changed", ["rep", "agent"])
def test_another_study_under_the_same_names_needs_force(data, tmp_path, changed, monkeypatch):
    monkeypatch.setattr("lindley.reporting._result.report_files", lambda *_: {})
    first = {"rep": data[0], "agent": GP(), "out": tmp_path}
    other = {"rep": data[0] ** 2, "agent": GP(n_landmarks=9)}
    lindley.probe(data, **first, **QUICK)
    lindley.probe(data, **first, **QUICK)
    monkeypatch.setattr(probing, "curve_on_test_sets", lambda *_, **__: pytest.fail("refused late"))
    with pytest.raises(InputError, match=f"differs in: the {changed}"):
        lindley.probe(data, **first | {changed: other[changed]}, **QUICK)


def test_a_curve_in_file_order_reads_its_vectors_once_and_copies_none(treebank, monkeypatch):
    class Recording:
        def with_validation(self, validation):
            assert len(validation) == 5
            return self

        def observe(self, examples, rng):
            assert not len(examples) or np.shares_memory(examples.inputs, read[0])
            assert not examples.inputs.flags.writeable
            return Linear().observe(examples, rng)

    def inputs(self, examples):
        read.append(original(self, examples))
        return read[-1]

    first_sentence = (treebank / "xx-ud-test.conllu").read_text().partition("\n\n")[0]
    (treebank / "xx-ud-dev.conllu").write_text(first_sentence + "\n\n")
    read, original = [], Representation.inputs
    monkeypatch.setattr(Representation, "inputs", inputs)
    options = {"sizes": ["all"], "order": "file", "repeats": 1, "progress": False}
    lindley.probe(treebank, rep="random:4", agent=Recording(), **options)
    assert [len(vectors) for vectors in read if len(vectors) > 1] == [400, 400, 5]


def test_two_agents_of_one_kind_need_names(data):
    agents = [GP(), GP(n_landmarks=9)]
    with pytest.raises(InputError, match="Name them"):
        lindley.probe(data, agent=agents, **QUICK)
    result = lindley.probe(data, agent=dict(zip("ab", agents, strict=True)), **QUICK)
    assert set(result.curves["agent"]) == {"a", "b"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--sizes", "1,ten"], "whole numbers"),
        (["--repeats", "0"], "at least 1"),
        (["--agent", "pg"], "gp"),
        (["--epsilon", "-1"], "Epsilon"),
        (["--seed", "-1"], "seed"),
        (["--rep", "rwa"], "Did you mean 'raw'"),
    ],
)
def test_bad_flags_exit_with_2_and_a_message(cli, npz, tmp_path, flags, message):
    outcome = cli("probe", npz, *flags, "--out", tmp_path / "run")
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize("given", [None, "pca:1"])
def test_an_agent_that_stops_early_only_once_adapted_gets_the_dev_split(data, given):
    """The dropout networks with a `patience` are such agents."""
    validations = []

    class Patient:
        def observe(self, examples, rng):
            return Linear().observe(examples, rng)

        def with_validation(self, validation):
            validations.append(validation)
            return self

    class Settings:
        observe = Patient.observe

        def adapt(self, inputs, rng):
            return Patient()

    inputs, labels = data
    splits = np.repeat(["train", "dev", "test"], [90, 20, 40])
    table = pl.DataFrame({"x": inputs, "label": labels, "split": splits})
    lindley.probe(table, agent=Settings(), given=given, sizes=[10], repeats=1, progress=False)
    assert [each.inputs.shape for each in validations] == [
        (20, width) for width in ([1, 4, 5] if given else [4])
    ]
    np.testing.assert_allclose(validations[bool(given)].inputs, inputs[90:110], rtol=1e-6)
    assert all((each.labels == labels[90:110]).all() for each in validations)
