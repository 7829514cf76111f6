"""Near copies are left out together, so that none gives away the label of another."""

import numpy as np
import polars as pl
import pytest
from PIL import Image

import lindley
from lindley import LindleyWarning
from lindley.core.copies import near_copies, with_copies_grouped
from lindley.datasets import for_evaluation, load

N = 250
QUIET = {"progress": False}


def n_split(families, n_copies):
    """How many true families, whose members lie a whole data set apart, were not found whole."""
    return np.count_nonzero(np.ptp(families.reshape(n_copies, -1), axis=0))


@pytest.fixture
def retweets(rng):
    """Half of the texts have a word that tells their class; the others tell nothing."""
    words = np.array(["".join(each) for each in rng.choice(list("abcdefghij"), (300, 5))])
    labels = rng.choice(["joy", "fear", "anger"], N)
    hints = np.where(rng.random(N) < 0.5, labels, "")
    texts = [" ".join([*rng.choice(words, 9), hint]) for hint in hints]
    forms = [form.format(text) for form in ("{}", "RT {}", "{} lol") for text in texts]
    return pl.DataFrame({"text": forms, "label": np.tile(labels, 3), "tweet": np.arange(3 * N) % N})


def test_retweets_are_scored_as_if_they_were_grouped(retweets):
    cases = {"ignore": ["tweet"]}, {"group": "tweet"}
    found, grouped = (
        lindley.fit(retweets, rep="tfidf", **each, **QUIET).summary["estimated_accuracy"]
        for each in cases
    )
    assert found == pytest.approx(grouped, abs=0.03)
    assert 0.5 < found < 0.75

    with pytest.warns(LindleyWarning, match="near copies"):
        split = for_evaluation(load(retweets, ignore=["tweet"]), np.random.default_rng(0))
    assert len(split.test) == pytest.approx(3 * N / 5, abs=10)
    assert len(np.intersect1d(split.train % N, split.test % N)) <= 2


def test_copies_do_not_vouch_for_a_wrong_label(rng):
    truth, is_wrong = rng.integers(3, size=N), rng.random(N) < 0.14
    inputs = np.tile(rng.normal(size=(N, 20)) + 6 * np.eye(20)[truth], (3, 1))
    data = inputs + 0.05 * rng.normal(size=inputs.shape), np.tile((truth + is_wrong) % 3, 3)
    flagged = np.isin(np.arange(3 * N), lindley.audit(data, **QUIET).flagged["row"])
    assert np.mean(flagged == np.tile(is_wrong, 3)) > 0.97


@pytest.mark.parametrize("width", [3, 20])
def test_intervals_of_repeated_measurements_cover_new_rows(width, rng):
    def draw(n):
        inputs = rng.normal(size=(n, width))
        return inputs, inputs[:, 0] + rng.normal(size=n)

    (inputs, labels), (new, truth) = draw(150), draw(2000)
    jittered = np.tile(inputs, (4, 1)) + 0.01 * rng.normal(size=(600, width))
    model = lindley.fit((jittered, np.tile(labels, 4)), label_type="number", **QUIET)
    low, high = model.predict_interval(new).T
    assert 0.9 < ((low < truth) & (truth < high)).mean() < 0.99


@pytest.mark.parametrize(("n", "width"), [(100, 4), (100, 300), (1500, 10)])
def test_families_are_found_in_any_unit_and_independent_rows_stay_apart(n, width, rng):
    rows, units = rng.normal(size=(3 * n, width)), 10.0 ** rng.integers(-3, 4, width)
    assert len(set(near_copies(rows * units))) > 0.97 * len(rows)
    families = near_copies((np.tile(rows[:n], (3, 1)) + 0.01 * rows) * units)
    assert n_split(families, 3) <= 0.01 * n
    assert len(set(families)) > 0.9 * n


@pytest.mark.parametrize(("n", "n_copies", "noise"), [(40, 11, 0.05), (60, 20, 0), (30, 80, 0.05)])
def test_many_replicates_of_each_row_are_found(n, n_copies, noise, rng):
    rows = np.tile(rng.normal(size=(n, 12)), (n_copies, 1))
    families = near_copies(rows + noise * rng.normal(size=rows.shape))
    assert (n_split(families, n_copies), len(set(families))) == (0, n)


def test_common_kinds_of_rows_are_no_families(rng):
    rows = rng.normal(size=(40, 12))[rng.integers(40, size=1000)]
    assert len(set(near_copies(rows + 0.05 * rng.normal(size=rows.shape)))) > 950


def test_copies_are_found_among_rows_with_tags(rng):
    inputs, tags = np.tile(rng.normal(size=(100, 12)), (3, 1)), rng.random((100, 9)) < 0.3
    examples = lindley.Examples(inputs, np.tile(tags, (3, 1)), tuple("abcdefghi"))
    assert n_split(with_copies_grouped(examples, inputs, np.arange(0)).groups, 3) == 0


def test_rows_that_are_equal_by_chance_are_no_family(rng):
    assert len(set(near_copies(rng.integers(4, size=(500, 4))))) == 500


def test_small_classes_that_lie_apart_are_not_taken_for_copies(rng):
    labels = np.arange(160) % 40
    inputs = rng.normal(size=(40, 8))[labels] + 0.05 * rng.normal(size=(160, 8))
    assert lindley.fit((inputs, labels), **QUIET).summary["estimated_accuracy"] > 0.95


@pytest.mark.usefixtures("recwarn")
@pytest.mark.parametrize("kind", ["table", "pictures"])
def test_other_kinds_of_rows_are_held_out_with_their_copies(kind, tmp_path, rng):
    numbers = np.tile(rng.uniform(0, 250, (40, 64)), (2, 1)) + rng.uniform(0, 2, (80, 64))
    if kind == "table":
        source = pl.DataFrame(numbers[:, :5]).with_columns(
            pl.when(pl.int_range(80) % 8 > 0).then("column_0"),
            town=np.tile(rng.choice(["Oslo", "Bern"], 40), 2),
            label=np.arange(80) % 2,
        )
    else:
        (source := tmp_path / "pictures").mkdir()
        for row, pixels in enumerate(numbers.astype(np.uint8)):
            (source / f"class{row % 2}").mkdir(exist_ok=True)
            Image.fromarray(pixels.reshape(8, 8)).save(source / f"class{row % 2}/{row:02}.png")
    with pytest.warns(LindleyWarning, match="near copies"):
        split = for_evaluation(load(source), rng)
    rows = np.arange(80) if kind == "table" else np.r_[0:80:2, 1:80:2]
    assert not set(rows[split.train] % 40) & set(rows[split.test] % 40)
