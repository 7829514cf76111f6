from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import InputError, LindleyWarning
from lindley.core.examples import Examples
from lindley.core.label_types import CLASSES
from lindley.core.marginal import log_marginal
from lindley.datasets import read_table
from lindley.labelling._progress import added_by

pytestmark = pytest.mark.usefixtures("recwarn")  # expected notices stay out of the report

NAMES = np.array(["cat", "dog", "owl"])
TRUTH = NAMES[np.arange(90) % 3]
CLUSTERS = 8 * np.eye(3)[np.arange(90) % 3] + np.random.default_rng(0).normal(size=(90, 3))
TEXTS = [
    "=SUM(A1) is red",
    "- a red fox",
    "grüne Bäume",
    "green trees",
    "red 🦊 fox",
    "green leaves",
]
IDS = ["007", "7", "1234567890123456789", "+1 555", "1-2", "x"]


def select(data, budget=3, **options):
    return lindley.select(data, budget=budget, progress=False, **options)


def answered(result, truth=TRUTH):
    return result.picks.with_columns(label=pl.Series(truth[result.rows]))


def left_unlabelled(data, labels, **options):
    return sorted(select(data, 1000, labels=labels, method="uniform", **options).rows)


@pytest.fixture
def texts(tmp_path):
    pl.DataFrame({"id": IDS, "text": TEXTS}).write_csv(tmp_path / "texts.csv")
    return tmp_path / "texts.csv"


def test_picks_name_the_users_ids_and_rows(tmp_path, cli):
    (tmp_path / "a.csv").write_text("id,x,label\np,0,a\nq,1,\n\nr,5,b\ns,6,\nt,9,\n")
    assert cli("select", tmp_path / "a.csv", "--budget", 3, "--out", tmp_path / "p.csv").code == 0
    picks = read_table(tmp_path / "p.csv")
    assert picks.columns == ["rank", "row", "id", "score", "digest", "origin", "x", "label"]
    assert picks["rank"].to_list() == ["1", "2", "3"]
    assert sorted(picks.select("row", "id").rows()) == [("1", "q"), ("3", "s"), ("4", "t")]
    assert picks["label"].count() == 0


@pytest.mark.parametrize("labels", [[None] * 90, ["cat"] + [None] * 89], ids=["none", "one class"])
def test_with_hardly_any_labels_the_picks_spread_out(labels):
    budget = 3 - (labels[0] is not None)
    result = select((CLUSTERS, labels), budget)
    assert {*TRUTH[result.rows], labels[0]} >= set(NAMES)
    assert result.summary["accuracy"] is None


def test_a_batch_does_not_fill_up_with_copies():
    assert len(set(select(np.repeat(CLUSTERS[:6], 20, axis=0), 6).rows // 20)) == 6


@pytest.mark.parametrize("classes", [None, "cat,dog"])
def test_a_class_may_turn_up_later(classes):
    files = [pl.DataFrame({"row": rows, "label": TRUTH[rows]}) for rows in ([0, 1], [2, 3, 5])]
    result = select(CLUSTERS, labels=files, classes=classes)
    assert result.summary["labels"] == {"cat": 2, "owl": 2, "dog": 1}
    assert np.isfinite(result.summary["added_information"])
    assert any("'owl'" in each and "--classes" in each for each in result.warnings) == bool(classes)


def test_numbers_and_na_are_classes_and_an_id_stays_text(tmp_path):
    (tmp_path / "a.csv").write_text("id,x,label\n1,0,2\n2,3,10\n3,5,NA\n007,6,\n")
    result = select(tmp_path / "a.csv", 1, out=tmp_path / "p.csv")
    assert set(result.summary["labels"]) == {"2", "10", "NA"}
    assert (tmp_path / "p.csv").read_text().splitlines()[1].startswith("1,3,007,")


def test_a_budget_above_what_is_left_gives_what_is_left():
    first = select(CLUSTERS[:5], 3)
    with pytest.warns(LindleyWarning, match="only 2 examples are left"):
        second = select(CLUSTERS[:5], 3, labels=answered(first))
    assert sorted([*first.rows, *second.rows]) == [0, 1, 2, 3, 4]
    assert select(CLUSTERS[:5], labels=[answered(first), answered(second)]).picks.is_empty()


@pytest.mark.parametrize("method", ["variance", "uniform", "entropy", "powerbald", "batchbald"])
def test_the_callers_arrays_are_unchanged_and_a_seed_fixes_the_picks(method):
    inputs, labels = CLUSTERS.astype(np.float32), np.where(np.arange(90) < 9, TRUTH, "")
    inputs.flags.writeable = labels.flags.writeable = False
    first, again = (select((inputs, labels), method=method).rows for _ in range(2))
    assert first.tolist() == again.tolist()
    assert first.min() >= 9


def test_test_rows_are_never_picked():
    assert left_unlabelled({"x_train": CLUSTERS[:4], "x_test": CLUSTERS}, None) == [0, 1, 2, 3]


def test_three_rounds_from_the_shell(tmp_path, cli):
    np.savez(tmp_path / "pool.npz", x=CLUSTERS)
    files, seen = [], []
    for number in range(3):
        out = tmp_path / f"round{number}.csv"
        labels = ["--labels", *files] if files else []
        outcome = cli("select", tmp_path / "pool.npz", *labels, "--budget", 9, "--out", out)
        rows = pl.read_csv(out)["row"]
        pl.read_csv(out).with_columns(label=pl.Series(TRUTH[rows])).write_csv(out)
        files.append(out)
        seen.extend(rows)
    assert len(set(seen)) == 27
    assert "Leave-one-out accuracy: 100.0%" in outcome.out
    assert f"The last 9 label(s), from {files[1]}, added" in outcome.out
    assert "not a random sample" in outcome.out


def test_formulas_are_disarmed_and_come_back_as_they_were(texts, tmp_path):
    select(texts, 6, out=tmp_path / "p.csv")
    written = pl.read_csv(tmp_path / "p.csv", infer_schema=False)
    assert {"'=SUM(A1) is red", "'- a red fox"} < set(written["text"])
    result = select(texts, labels=written.with_columns(label=pl.lit("a")))
    assert result.summary["labels"] == {"a": 6}
    assert not any("line" in each for each in result.warnings)


def test_picks_as_a_spreadsheet_saves_them(texts, tmp_path):
    saved = (
        "Rank;Row;ID;Score;Text;Label\r\n"
        "3;4;02-Jan;0,1;red ? fox;Red \r\n"
        "1;0;7;0,3;'=SUM(A1) is red;red\r\n"
        "2;2;1,23457E+18;0,2;grüne Bäume;green\r\n"
        "4;1;7;0,1;'- a red fox;red\r\n"
        ";;;;;\r\n"
    )
    (tmp_path / "p.csv").write_bytes(saved.encode("cp1252"))
    with pytest.warns(LindleyWarning, match="'Red' in .* is read as 'red'"):
        result = select(texts, 6, labels=tmp_path / "p.csv")
    assert sorted(result.rows) == [3, 5]
    assert result.summary["labels"] == {"red": 3, "green": 1}


def test_long_ids_that_a_spreadsheet_rounded_are_found_by_row():
    data = pl.DataFrame({"id": [f"123456789012345678{n}" for n in range(3)], "x": [1, 5, 2]})
    labels = pl.DataFrame(
        {"row": [0, 2], "id": ["1.23457E+18", "1234567890123450000"], "label": ["a", "b"]}
    )
    assert left_unlabelled(data, labels) == [1]


@pytest.mark.parametrize("columns", [["id", "text"], ["text"]])
def test_labels_follow_their_rows_when_the_data_are_sorted(texts, columns):
    data = read_table(texts).select(columns)
    labels = select(data, 2).picks.with_columns(label=pl.lit("a"))
    with pytest.warns(LindleyWarning, match="2 line.* now in other rows"):
        left = data.reverse()["text"].gather(left_unlabelled(data.reverse(), labels))
    assert set(left) == set(TEXTS) - set(labels["text"])


def test_a_copy_of_the_data_with_some_labels_will_do(texts):
    data = read_table(texts).rename({"id": "key"}).with_columns(kind=None)
    labels = data.with_columns(kind=pl.Series(["a", None, None, "b", None, None]))
    assert left_unlabelled(data, labels, id="key", label="kind") == [1, 2, 4, 5]


def test_a_pick_left_blank_is_not_offered_again():
    first = select(CLUSTERS[:5], 2)
    labels = first.picks.with_columns(label=pl.Series(["a", None]))
    with pytest.warns(LindleyWarning, match="1 earlier pick"):
        assert not set(left_unlabelled(CLUSTERS[:5], labels)) & set(first.rows)


def test_a_later_label_corrects_an_earlier_one():
    files = [
        pl.DataFrame({"row": [0, 1], "label": ["a", "b"]}),
        pl.DataFrame({"id": [1], "label": ["a"]}),
    ]
    with pytest.warns(LindleyWarning, match="table 2 changes 1 .* 'b' to 'a'"):
        assert select(CLUSTERS, labels=files).summary["labels"] == {"a": 2, "b": 0}


def test_a_few_lines_that_fit_no_row_are_skipped_with_a_warning(texts):
    labels = pl.DataFrame({"id": ["x", "007", "gone"], "label": ["a", "b", "a"]})
    with pytest.warns(LindleyWarning, match="1 line.* such as id 'gone'"):
        assert left_unlabelled(texts, labels) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"row": [0], "id": ["other"]}, "does not belong to texts"),
        ({"row": [6]}, "does not belong to texts"),
        ({"row": [5], "id": ["x"], "text": ["from another file"]}, "does not belong to texts"),
        ({"name": ["x"]}, "need `label`, and `row` or `id`"),
    ],
)
def test_labels_of_other_data_are_refused(texts, columns, message):
    with pytest.raises(InputError, match=message):
        select(texts, labels=pl.DataFrame({**columns, "label": ["a"]}))


def test_neither_an_input_nor_anybodys_labels_are_overwritten(texts, tmp_path):
    out = tmp_path / "p.csv"
    select(texts, out=out)
    picks = select(texts, 2, out=out).picks
    with pytest.raises(InputError, match="is an input"):
        select(texts, labels=out, out=out, force=True)
    (tmp_path / "link.csv").symlink_to(texts)
    with pytest.raises(InputError, match="is an input"):
        select(texts, out=tmp_path / "link.csv", force=True)
    picks.with_columns(label=pl.Series([None, "a"])).write_csv(out, separator=";")
    before = out.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        select(texts, out=out, force=True)
    assert out.read_bytes() == before


def test_another_file_is_replaced_only_by_force(texts, tmp_path):
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="--force"):
        select(texts, out=tmp_path / "notes.csv")
    select(texts, out=tmp_path / "notes.csv", force=True)
    assert len(read_table(tmp_path / "notes.csv")) == 3


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (CLUSTERS, {"method": "lift"}, "Use it with coreset"),
        (CLUSTERS, {"method": "varience"}, "Did you mean 'variance'"),
        (CLUSTERS, {"budget": 0}, "from 1 up"),
        (CLUSTERS, {"out": "picks.xlsx"}, "FILE.csv"),
        ((CLUSTERS, TRUTH), {}, "none is left to pick"),
    ],
)
def test_requests_that_make_no_sense_are_explained(data, options, message):
    with pytest.raises(InputError, match=message):
        select(data, **options)


def test_the_unit_scales_information_and_not_accuracy():
    files = [pl.DataFrame({"row": rows, "label": TRUTH[rows]}) for rows in (range(4), range(4, 12))]
    bits, nats = (select(CLUSTERS, labels=files, unit=unit) for unit in ("bits", "nats"))
    np.testing.assert_allclose(nats.picks["score"], bits.picks["score"] * np.log(2))
    for name in ("bayesian_mi", "added_information", "added_information_error"):
        assert nats.summary[name] == pytest.approx(bits.summary[name] * np.log(2))
    assert nats.summary["added_accuracy"] == bits.summary["added_accuracy"]


def test_users_text_stays_text_in_a_notebook():
    page = select((["<b>a</b> b", "b c", "c d"], [None, "<i>", None]), 2)._repr_html_()
    assert "&lt;b&gt;a" in page
    assert "<i>" not in page


class Counting:
    """Knows only how often each label occurred, so that its figures have a closed form."""

    def __init__(self, labels=None):
        self.labels = labels

    def observe(self, examples, rng):
        return Counting(examples.labels)

    def log_predictive(self, inputs):
        return np.tile(log_marginal(self.labels, 2), (len(inputs), 1))

    def held_out(self):
        rows = np.arange(len(self.labels))
        return rows, np.array([log_marginal(np.delete(self.labels, row), 2) for row in rows])


def test_the_figures_match_a_calculation_by_hand(rng):
    examples = Examples.of(np.zeros((5, 1)), [0, 1, 0, 0, 0])
    left_out = CLASSES.left_out(Counting().observe(examples, rng), examples)
    added = added_by(np.arange(5) >= 2, left_out, Counting(), examples, rng, 1)
    found = SimpleNamespace(**left_out.figures(), **added)
    now, before = np.array([4, 1, 4, 4, 4]) / 6, np.array([1 / 3, 1 / 3, 1 / 2, 1 / 2, 1 / 2])
    gain = np.log(now / before)
    assert (found.accuracy, found.bayesian_mi) == pytest.approx((0.8, 0))
    assert found.added_accuracy == pytest.approx(0.8 - 1.5 / 5)
    assert found.added_information == pytest.approx(gain.mean())
    assert found.added_information_error == pytest.approx(gain.std(ddof=1) / np.sqrt(5))


@pytest.mark.parametrize("as_rep", [False, True])
@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("f4", "F"), ("f2", "C"), (">f4", "C")])
def test_a_mapped_pool_is_read_in_place_where_its_form_allows(tmp_path, dtype, order, as_rep):
    inputs = np.random.default_rng(0).normal(size=(60, 5)).astype(dtype, order=order)
    np.save(path := tmp_path / "pool.npy", inputs)
    seen = []

    class Watching(lindley.GP):
        def adapt(self, pool, rng):
            seen.append(pool)
            return super().adapt(pool, rng)

    data, rep = (np.zeros((60, 1)), path) if as_rep else (path, None)
    picks = lindley.select(data, rep=rep, agent=Watching(), budget=5).rows

    assert np.array_equal(seen[0], inputs)
    assert seen[0].flags.writeable == ((dtype, order) != ("f4", "C"))
    assert np.array_equal(picks, lindley.select(np.array(inputs, "f4", order="C"), budget=5).rows)
