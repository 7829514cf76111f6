"""Several test sets and label columns, the transfer matrix, and the probe as a model."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import log_softmax
from sklearn import metrics

import lindley
from lindley import InputError, Linear
from lindley.reporting import findings, render_page
from lindley.store import read_run

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

SAMPLES = Path(__file__).parents[1] / "store" / "samples"


@dataclass
class Centroids:
    """An agent that is its own belief, and counts its steps."""

    steps: list
    weights: np.ndarray | None = None

    def adapt(self, inputs, rng):
        self.steps.append("adapt")
        return self

    def observe(self, examples, rng):
        self.steps.append(len(examples))
        signs = 2.0 * examples.labels - 1
        return replace(self, weights=signs @ examples.inputs / (len(examples) + 1))

    def log_predictive(self, inputs):
        return log_softmax(np.outer(inputs @ self.weights, [-1, 1]), axis=1)


def probe(data, **settings):
    quick = {"agent": Centroids([]), "sizes": [10, 80], "repeats": 3, "progress": False}
    return lindley.probe(data, **quick | settings)


@pytest.fixture
def sets(rng):
    """The label shows in `a`: as in training, with an offset, or reversed."""

    def table(sign=1, offset=0):
        labels, b = rng.integers(2, size=200), rng.normal(size=200)
        a = sign * (2 * labels - 1) + offset + rng.normal(size=200)
        return pl.DataFrame({"a": a, "b": b, "label": labels})

    return {"plain": table(), "shifted": table(offset=5), "negated": table(sign=-1)}


@pytest.fixture
def files(sets, tmp_path):
    for name, table in sets.items():
        table.write_csv(tmp_path / f"{name}.csv")
    return {name: tmp_path / f"{name}.csv" for name in sets}


def test_each_fit_is_scored_on_every_test_set_as_if_that_were_the_only_one(files):
    train, *tests = files.values()
    several, single = Centroids([]), Centroids([])
    curves = probe(train, test=tests, agent=several).curves
    assert curves["test"].unique(maintain_order=True).to_list() == ["shifted", "negated"]
    assert_frame_equal(
        curves.filter(test="negated"), probe(train, test=tests[1], agent=single).curves
    )
    assert several.steps == single.steps


def test_among_several_the_data_stand_for_their_held_out_rows(sets):
    curves = probe(sets["plain"], test=sets).curves
    assert_frame_equal(
        curves.filter(test="plain").drop("test"), probe(sets["plain"]).curves.drop("test")
    )


def test_the_finding_tells_a_lost_threshold_from_a_reversed_ranking(sets):
    found = dict(findings([probe(sets["plain"], test=sets).run]))
    assert "ranking" not in found["plain → held out"]
    assert "The ranking transfers, but the calibration does not" in found["plain → shifted"]
    assert "The ranking is reversed" in found["plain → negated"]


def test_the_extremes_of_many_useless_layers_are_not_called_a_ranking(rng):
    def finding():
        layers = {str(at): rng.normal(size=(200, 1)) for at in range(12)}
        data = np.arange(200), rng.integers(2, size=200)
        return repr(probe(data, rep=layers, sizes=[80], repeats=1))

    assert sum("ranking" in finding() for _ in range(10)) <= 1


def test_a_test_set_of_one_class_has_no_auroc(sets):
    result = probe(sets["plain"], test={"true": sets["shifted"].filter(label=1)})
    assert result.curves["auroc"].is_null().all()
    assert "nan" not in render_page([result.run]).partition("<main")[2].lower().split()


def test_only_the_training_data_need_the_group_column(sets):
    grouped = sets["plain"].with_columns(topic=pl.int_range(200) // 4)
    result = probe(grouped, group="topic", test={"own": grouped, "other": sets["shifted"]})
    own, other = (part["data"]["n_test_groups"] for part in result.run.data["parts"])
    assert 8 <= own <= 10  # Rows that are close by chance may join their topics.
    assert other == 200
    assert probe(grouped, group="topic", test=sets["shifted"]).run.data["n_test_groups"] == 200


def test_test_files_of_one_name_go_by_their_folders(sets, tmp_path):
    for name, table in sets.items():
        (tmp_path / name).mkdir()
        table.write_csv(tmp_path / name / "test.csv")
    tests = [tmp_path / name / "test.csv" for name in ("shifted", "negated", "negated")]
    assert set(probe(sets["plain"], test=tests).curves["test"]) == {"shifted/test", "negated/test"}


@pytest.mark.parametrize("task", ["upos", "deprel"])
def test_treebanks_can_be_several_test_sets(tmp_path, rng, task):
    for name in "abc":
        sentences = [
            "".join(
                f"{at}\tw{word}\t_\t{'NV'[word % 2]}\t_\t_\t{at - 1}\t{'xy'[word % 2]}\t_\t_\n"
                for at, word in enumerate(rng.integers(30, size=5), start=1)
            )
            for _ in range(25)
        ]
        (tmp_path / f"{name}.conllu").write_text("\n".join(sentences))
    train, *tests = sorted(tmp_path.glob("*.conllu"))
    both, one = (probe(train, test=each, task=task, rep="random:8") for each in (tests, tests[1]))
    assert_frame_equal(both.curves.filter(test="c"), one.curves)
    assert not any("group" in notice for notice in both.run.warnings)


def test_label_columns_share_the_vectors_and_the_label_free_steps(sets):
    train, test = (each.with_columns(high=pl.col("b") > 0) for each in list(sets.values())[:2])
    agent = Centroids([])
    both = probe(train, test=test, label=["label", "high"], agent=agent)
    assert agent.steps.count("adapt") == 1
    assert set(both.table("representations")["width"]) == {2}
    assert_frame_equal(
        both.curves.filter(task="high"),
        probe(train, test=test, label="high", ignore="label").curves,
    )

    calls = []
    probe(train, label=["label", "high"], rep=lambda rows: calls.append(1) or np.asarray(rows))
    assert len(calls) == 1


def test_classes_and_numbers_share_a_run_that_opens_again(cli, sets, tmp_path):
    sets["plain"].write_csv(tmp_path / "data.csv")
    flags = ["--label", "label", "--label", "b", "--sizes", 30, "--repeats", 1, "--agent", "linear"]
    outcome = cli("probe", tmp_path / "data.csv", *flags, "--out", tmp_path / "run")
    assert outcome.code == 0
    assert all(text in outcome.out for text in ("AUROC", "recall of '1' at 1%", "data · b", "R²"))
    curves = read_run(tmp_path / "run").tables["curves"]
    assert curves.select("task", pl.col("auroc", "r2").is_null()).rows() == [
        ("label", False, True),
        ("b", True, False),
    ]
    other = cli(
        "probe", tmp_path / "data.csv", "--label", "a", *flags[2:], "--out", tmp_path / "run"
    )
    assert "another study" in other.err


def test_other_commands_refuse_several_test_sets(cli, files, sets, tmp_path):
    train, *tests = files.values()
    outcome = cli("fit", train, "--test", tests[0], "--test", tests[1], "--out", tmp_path / "m")
    assert (outcome.code, "only probe" in outcome.err) == (2, True)
    for several in (tests, list(map(str, tests)), list(sets.values()), sets):
        with pytest.raises(InputError, match="Only probe"):
            lindley.fit(train, test=several)


def test_runs_with_different_training_sets_make_a_matrix_beside_an_older_run(files, tmp_path):
    results = [probe(files[name], test=list(files.values())) for name in ("negated", "plain")]
    report = lindley.report([*results, SAMPLES / "probe-1"], out=tmp_path / "all")
    assert {"transfer.png", "transfer.pdf"} <= {file.name for file in report.files}
    lines = [line.split() for line in repr(report).splitlines()]
    header = lines.index(["AUROC", "negated", "plain", "shifted"])
    for result, (name, *cells) in zip(results, lines[header + 1 :], strict=False):
        assert name == result.run.data["name"]
        last = result.curves.filter(n=80)
        assert [each.strip("()") for each in cells] == [
            f"{last.filter(test=t)['auroc'].mean():.2f}" for t in lines[header][1:]
        ]
    assert "Transfer" in report.latex()


def test_unrelated_runs_make_no_matrix(sets):
    plain, shifted, negated = sets.values()
    runs = [probe(plain, test=shifted), probe(negated[:150], test=plain[:90]), probe(shifted)]
    assert "Transfer" not in repr(lindley.report(runs))


def test_a_result_gives_the_probe_that_it_measured(sets, tmp_path):
    test = sets["shifted"]
    result = probe(sets["plain"], test=test, rep=["raw", "pca:1"], agent=Linear(), sizes=["all"])
    result.model(rep="raw").save(tmp_path / "probe.lindley")
    model = lindley.load_model(tmp_path / "probe.lindley")
    chances, point = model.predict_proba(test), result.curves.row(0, named=True)
    assert metrics.roc_auc_score(test["label"], chances[:, 1]) == pytest.approx(
        point["auroc"], 1e-3
    )
    assert model.summary["test_bayesian_mi"] == pytest.approx(point["bayesian_mi"], abs=1e-3)
    assert np.abs(model.weights[1] - model.weights[0]).argmax() == 0

    with pytest.raises(InputError, match="rep=, one of: raw, pca:1"):
        result.model()
    with pytest.raises(InputError, match="no layer 3"):
        result.model(3)
    with pytest.raises(InputError, match="Run `probe` again"):
        pickle.loads(pickle.dumps(result)).model(rep="raw")


def test_a_layer_becomes_a_model_that_is_validated_on_no_test_set(sets, tmp_path):
    class Stopping(Centroids):
        def with_validation(self, validation):
            pytest.fail("There is no dev split.")

    everything = pl.concat(sets.values())
    np.save(tmp_path / "layers.npy", everything.select("b", "a").to_numpy()[:, :, None])
    result = probe(sets["plain"], test=sets, rep=tmp_path / "layers.npy", agent=Stopping([]))
    assert result.model(layer=1).summary["test_accuracy"] > 0.7
    assert result.model(layer=0).summary["n_test"] == 40
    with pytest.raises(InputError, match="layer=, one of: 0, 1"):
        result.model()


def test_a_new_category_in_the_test_gets_a_notice(sets):
    train = sets["plain"].with_columns(port=pl.Series(["Cobh", "Hull"] * 100))
    test = sets["shifted"].with_columns(port=pl.Series(["Cobh"] * 193 + ["Oslo"] * 7))
    notices = probe(train, test=test).run.warnings
    assert [each for each in notices if "no training row has" in each] == [
        "raw: 7 of 400 rows have a category of 'port' that no training row has, so that column "
        "says nothing of them."
    ]
