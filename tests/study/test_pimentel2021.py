"""The preset: its reading of a treebank, its curves, and the published baselines."""

import json
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import probing
from lindley.agents import GP
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.protocols import adapted
from lindley.core.seeds import stream
from lindley.datasets import load_pimentel2021

pytestmark = pytest.mark.filterwarnings("ignore::lindley.core.errors.LindleyWarning")

PRESET = {"preset": "pimentel2021", "progress": False}
TREEBANKS = {"english": "English-EWT", "marathi": "Marathi-UFAL", "turkish": "Turkish-IMST"}


def sentence(*rows):
    """Each row is `ID FORM UPOS HEAD DEPREL`."""
    line = "{}\t{}\t_\t{}\t_\t_\t{}\t{}\t_\t_\n"
    return "".join(line.format(*row.split()) for row in rows) + "\n"


def tagged(*tags):
    return sentence(*(f"{n} {tag.lower()} {tag} _ _" for n, tag in enumerate(tags, start=1)))


def treebank(folder, **splits):
    folder = folder / "treebank"
    folder.mkdir()
    for split, text in splits.items():
        (folder / f"x-ud-{split}.conllu").write_text(text)
    return folder


@pytest.fixture
def tags(tmp_path):
    """ADV is in dev alone, and NUM in training alone, as its third example."""
    return treebank(
        tmp_path,
        train=tagged("NOUN", "X", "VERB") + tagged("NUM", "NOUN") + tagged("VERB", "NOUN"),
        dev=tagged("ADV", "NOUN", "X"),
        test=tagged("NOUN", "VERB") + tagged("NOUN", "X"),
    )


def examples_of(dataset, positions):
    return [
        (*(dataset.items.words[row] for row in dataset.item_rows[at]), dataset.classes[label])
        for at, label in zip(positions, dataset.labels[positions], strict=True)
    ]


@dataclass
class Uniform:
    """An agent that learns nothing, and keeps what it was given."""

    n_classes: int = 1
    validation: list = field(default_factory=list)

    def observe(self, examples, rng):
        return Uniform(examples.n_classes)

    def log_predictive(self, inputs):
        return np.full((len(inputs), self.n_classes), -np.log(self.n_classes))


class Validating(Uniform):
    def with_validation(self, validation):
        self.validation.append(validation)
        return self


def test_empty_nodes_are_words_and_heads_stay_right(tmp_path):
    rows = ("1-2 ab _ _ _", "1 a PRON 3 nsubj:pass", "1.1 gap VERB _ _", "2 b X 3 aux")
    folder = treebank(tmp_path, train=sentence(*rows, "3 c VERB 0 root"))
    words, arcs = (load_pimentel2021(folder, task=task) for task in ("upos", "deprel"))
    assert examples_of(words, words.train) == [("a", "PRON"), ("gap", "VERB"), ("c", "VERB")]
    assert examples_of(arcs, arcs.train) == [("a", "c", "nsubj:pass"), ("b", "c", "aux")]
    assert words.items.digest == arcs.items.digest


def test_a_range_counts_towards_the_limit_of_100_rows(tmp_path):
    too_long = sentence("1-2 ab _ _ _").rstrip() + "\n" + tagged(*["VERB"] * 100)
    dataset = load_pimentel2021(treebank(tmp_path, train=tagged(*["NOUN"] * 100) + too_long))
    assert (len(dataset.train), dataset.classes) == (100, ("NOUN",))


def test_label_sets_and_baseline_have_their_closed_form(tags):
    result = lindley.probe(tags, rep="random:4", agent=Uniform(), **PRESET)
    curves = result.curves
    assert curves["n"].to_list() == [1, 2, 3, 4, 5, 6]
    assert curves["conditional_entropy"].to_list() == pytest.approx(np.log2([3, 3, 4, 4, 4, 4]))
    # The test labels are NOUN, VERB, NOUN.
    expected = [-np.log2([3 / 7, 2 / 7, 3 / 7]).mean(), -np.log2(3 / 8), -np.log2(3 / 11)]
    assert curves["entropy"][:3].to_list() == pytest.approx(expected)
    assert any("pimentel2021" in warning for warning in result.run.warnings)
    assert "mdl" not in result.table("lengths")["measure"]


def test_the_plain_path_has_none_of_the_quirks(tags):
    how = {"sizes": [1], "order": "file", "repeats": 1, "progress": False}
    result = lindley.probe(tags, rep="random:4", agent=Uniform(), **how)
    assert result.run.data["classes"] == ["NOUN", "NUM", "VERB", "X"]
    assert result.curves["entropy"][0] == pytest.approx(-np.log2([0.4, 0.2, 0.4, 0.2]).mean())
    assert "trends" not in result.run.tables


def test_a_cached_plain_curve_is_not_taken_for_the_presets(tmp_path):
    folder = treebank(tmp_path, train=tagged("NOUN", "VERB"), test=tagged("VERB", "NOUN"))
    how = {"rep": "random:4", "agent": "gp", "sizes": [1], "order": "file", "repeats": 1}
    plain, preset = lindley.probe(folder, **how), lindley.probe(folder, **how, **PRESET)
    assert plain.run.data["digest"] == preset.run.data["digest"]
    assert plain.curves["entropy"][0] == pytest.approx(-np.log2([2 / 3, 1 / 3]).mean())
    assert preset.curves["entropy"][0] == pytest.approx(-np.log2([3 / 5, 2 / 5]).mean())


def test_validation_is_the_dev_split_as_each_curve_sees_it(tags):
    agent = Validating()
    how = {"rep": "random:4", "given": "random:3", "control": True, "sizes": [2]}
    lindley.probe(tags, agent=agent, **how, **PRESET)
    given, task, control, joint = agent.validation
    assert [each.inputs.shape for each in (given, task, joint)] == [(2, 3), (2, 4), (2, 7)]
    assert [task.classes[label] for label in task.labels] == ["ADV", "NOUN"]
    assert "ADV" not in [control.classes[label] for label in control.labels]


def test_shared_work_equals_one_fit_for_each_label_set(rng):
    labels = np.r_[np.arange(12) % 2 * 2, 1, np.arange(11) % 3, 3, np.arange(15) % 4]
    inputs = rng.normal(size=(4, 6))[labels] + rng.normal(size=(40, 6))
    train = Examples(inputs, labels, tuple("abcd"))
    test = Examples(rng.normal(size=(10, 6)), np.arange(10) % 2 * 2, train.classes)
    agent, sizes = adapted(GP(), inputs, rng), [4, 12, 13, 20, 25, 40]
    curve = probing.pimentel2021_curve(agent, train, test, sizes, dev_labels=np.array([0]))
    for n, loss in zip(sizes, curve["loss"], strict=True):
        belief = agent.observe(Examples.of(inputs[:n], labels[:n]), stream(0, "fit", 0, n))
        places = np.searchsorted(np.unique(labels[:n]), test.labels)
        expected = -belief.log_predictive(test.inputs)[np.arange(10), places]
        np.testing.assert_allclose(loss, expected, atol=1e-3)


def test_sizes_are_50_or_every_one():
    for n in [*range(1, 400), 10**6]:
        sizes = probing.pimentel2021_sizes(n)
        assert sizes == sorted(set(sizes))
        assert (len(sizes), sizes[0], sizes[-1]) == (min(n, 50), 1, n)


def test_the_envelope_is_the_best_so_far():
    assert probing.pareto_envelope([-2, -3, 1, 0.5, 2]).tolist() == [-2, -2, 1, 1, 2]


def test_smoothing_recovers_a_polynomial_in_log_n(rng):
    sizes = np.array(probing.pimentel2021_sizes(10_000))
    truth = np.polyval([-0.01, 0.15, 0, -1], np.log(sizes))
    np.testing.assert_allclose(probing.smoothed_curve(sizes, truth), truth, atol=1e-9)
    errors = [probing.smoothed_curve(sizes, truth + e) - truth for e in rng.normal(size=(200, 50))]
    # Least squares keeps one part of the noise for each of its five coefficients.
    assert np.square(errors).mean() == pytest.approx(5 / 50, rel=0.15)
    assert probing.smoothed_curve([1, 2], [3.0, -1.0]).tolist() == [3, -1]
    with pytest.raises(InputError, match="from 1 up"):
        probing.smoothed_curve([0, 1], [0.0, 1.0])


def test_the_command_saves_trends_and_marks_the_envelope(tags, tmp_path, cli):
    out = tmp_path / "out"
    arguments = ("probe", tags, "--rep", "random:4", "--agent", "gp", "--out", out)
    assert cli(*arguments, "--preset", "pimentel2021").code == 0
    settings = json.loads((out / "results.json").read_text())["settings"]
    assert [settings[name] for name in ("preset", "order", "repeats")] == [
        "pimentel2021",
        "file",
        1,
    ]
    trends = pl.read_csv(out / "details" / "trends.csv")
    assert trends["optimistic_envelope"].equals(trends["bayesian_mi"].cum_max())
    assert "Pareto envelope (optimistic)" in (out / "report.html").read_text()
    assert "preset" in cli(*arguments).err


@pytest.mark.parametrize("sizes", [[0], [0, 1], [3]])
def test_any_sizes_can_be_reported(tags, tmp_path, sizes):
    result = lindley.probe(tags, rep="random:4", agent="gp", sizes=sizes, out=tmp_path, **PRESET)
    assert result.table("trends")["n"].to_list() == [n for n in sizes if n]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"preset": "pimentel"}, "Did you mean 'pimentel2021'"),
        ({"data": (np.eye(4), [0, 1, 0, 1])}, "reads treebanks"),
        ({"task": "xpos"}, "upos and deprel"),
        ({"label": "tag"}, "--label does not apply"),
        ({"tsak": "upos"}, "Did you mean 'task'"),
    ],
)
def test_what_the_preset_cannot_do_is_refused(tags, change, message):
    with pytest.raises(InputError, match=message):
        lindley.probe(**{"data": tags, "rep": "random:4", "agent": "gp"} | PRESET | change)


def published_and_folder(real_data, language, task):
    published = pl.read_csv(real_data / "published" / "probing.csv")
    published = published.filter(language=language, task=task, representation="mbert").sort("n")
    return published, real_data / "ud-2.6" / f"UD_{TREEBANKS[language]}"


@pytest.mark.parametrize("task", ["upos", "deprel"])
@pytest.mark.parametrize("language", ["english", "turkish"])
def test_counts_and_baselines_are_the_published_ones(real_data, language, task):
    published, folder = published_and_folder(real_data, language, task)
    data = load_pimentel2021(folder, task=task)
    train, test = (
        Examples(np.zeros((len(rows), 1)), data.labels[rows], data.classes)
        for rows in (data.train, data.test)
    )
    sizes = probing.pimentel2021_sizes(len(train))
    assert (sizes, len(test)) == (published["n"].to_list(), published["n_test"][0])
    dev_labels = data.labels[data.dev]
    curve = probing.pimentel2021_curve(Uniform(), train, test, sizes, dev_labels=dev_labels)
    bits = curve["marginal_loss"].mean(axis=1) / np.log(2)
    np.testing.assert_allclose(bits, published["entropy"], rtol=0, atol=0.001)


@pytest.mark.parametrize("task", ["upos", "deprel"])
def test_the_preset_gives_the_published_counts_and_baselines(real_data, task):
    published, folder = published_and_folder(real_data, "marathi", task)
    result = lindley.probe(folder, task=task, rep="random:1", agent=Uniform(), **PRESET)
    assert result.curves["n"].to_list() == published["n"].to_list()
    assert result.run.data["n_test"] == published["n_test"][0]
    np.testing.assert_allclose(result.curves["entropy"], published["entropy"], rtol=0, atol=0.001)
