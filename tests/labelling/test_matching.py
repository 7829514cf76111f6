"""A label reaches the row that the person saw, or none."""

import io
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lindley
from lindley import InputError
from lindley.core.errors import collect_notices
from lindley.core.origins import Origin
from lindley.labelling import gather_labels, picks_table, row_digests
from lindley.selection import Picks

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

ARRAY = np.random.default_rng(0).normal(size=(12, 3))
POOLS = {
    "array": ARRAY,
    "one column": ARRAY[:, :1],
    "times": 1.7e9 + np.arange(12.0)[:, None] + np.zeros(40),
    "offset": 1e9 + ARRAY / 100,
    "table": pl.DataFrame(ARRAY, list("abc")),
    "texts": pl.DataFrame({"text": [f"ticket {n}" for n in range(12)]}),
    "mixed": pl.DataFrame(
        {
            "price": [None, *ARRAY[1:, 0]],
            "port": ["Köln", "Oslo", None] * 4,
            "paid": [True, False] * 6,
            "day": [date(2024, 3, n + 13) for n in range(12)],
        }
    ),
}


def answers(data, rows, **options):
    """Picks of those rows, each with its row for a label."""
    rows = np.array(rows)
    picks = picks_table(
        lindley.load(data, **options), Picks(rows, np.zeros(len(rows))), "bits", Origin.PICKED
    )
    return picks.with_columns(label=pl.Series([f"was {row}" for row in rows]))


def gathered(data, *files, **options):
    """The label of each labelled row, and the notices."""
    dataset = lindley.load(data, **options)
    with collect_notices() as notices:
        known = gather_labels(dataset, files, (), options)
    names = known.table()["label"]
    notices = [each for each in notices if "new class" not in each]
    return dict(zip(known.labelled.tolist(), names, strict=True)), " ".join(notices)


def expected(order, rows):
    return {at: f"was {row}" for at, row in enumerate(order) if row in rows}


@given(
    st.sampled_from(list(POOLS)),
    st.permutations(range(12)),
    st.integers(9, 12),
    st.lists(st.integers(0, 11), min_size=6, max_size=9, unique=True),
)
def test_labels_follow_their_rows_when_the_pool_is_sorted_and_shortened(kind, order, n, rows):
    pool, order = POOLS[kind], order[:n]
    labels, notices = gathered(pool[order], answers(pool, rows))
    assert labels == expected(order, rows)
    assert ("skipped" in notices) == (len(labels) < len(rows))


@pytest.mark.parametrize("kind", POOLS)
def test_picks_of_other_rows_are_refused(kind):
    with pytest.raises(InputError, match="does not belong"):
        gathered(POOLS[kind][6:], answers(POOLS[kind][:6], [0, 1, 2]))


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.cast(pl.Float32),
        lambda table: pl.read_csv(io.StringIO(table.write_csv(float_precision=9))),
        lambda table: table.rename(str.upper),
        lambda table: table.select("c", "a", "b"),
        lambda table: table.with_columns(d=pl.col("a") * 2),
        lambda table: table.drop("b"),
    ],
    ids=["float32", "fewer digits", "renamed", "reordered", "new column", "column removed"],
)
def test_labels_are_found_in_a_sorted_table_that_was_saved_again(save):
    table, order = POOLS["table"], range(11, -1, -1)
    labels, _ = gathered(save(table.reverse()), answers(table, [0, 4, 5]))
    assert labels == expected(order, [0, 4, 5])


def test_a_mixed_table_and_its_picks_may_both_go_through_a_spreadsheet(tmp_path):
    def through_a_spreadsheet(table, name):
        table = table.with_columns(pl.col("paid").cast(pl.String).str.to_uppercase())
        table = table.with_columns(
            pl.col("day").cast(pl.String).str.to_date().dt.strftime("%d.%m.%Y")
        )
        content = table.write_csv(separator=";", decimal_comma=True, float_precision=9)
        (tmp_path / name).write_bytes(content.encode("utf-8-sig"))
        return tmp_path / name

    pool = through_a_spreadsheet(POOLS["mixed"].reverse(), "pool.csv")
    picks = through_a_spreadsheet(answers(POOLS["mixed"], [0, 3, 5]), "picks.csv")
    assert gathered(pool, picks)[0] == expected(range(11, -1, -1), [0, 3, 5])


def test_a_blank_in_one_row_leaves_the_digests_of_the_others():
    table = POOLS["table"]
    with_blank = table.with_columns(table["a"].clone().scatter(0, None))
    before, after = (row_digests(lindley.load(each), np.arange(12)) for each in (table, with_blank))
    assert (before == after).to_list() == [False] + [True] * 11


def test_an_edited_row_keeps_its_label_only_if_it_has_an_id():
    table = POOLS["table"].with_columns(id=pl.format("p{}", pl.int_range(12)))
    edited = table.with_columns(table["a"].clone().scatter(4, 99.0))
    labels, notices = gathered(edited, answers(table, [0, 4, 5]))
    assert (labels, "other content" in notices) == (expected(range(12), [0, 4, 5]), True)
    labels, notices = gathered(edited.drop("id"), answers(table.drop("id"), [0, 4, 5]))
    assert (labels, "skipped" in notices) == (expected(range(12), [0, 5]), True)


def test_ids_that_were_given_out_anew_do_not_mislead():
    order, rows = [0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11], [0, 1, 2, 5, 7, 9]
    before, after = (each.with_row_index("id") for each in (POOLS["table"], POOLS["table"][order]))
    assert gathered(after, answers(before, rows))[0] == expected(order, rows)


def test_other_data_with_the_same_running_ids_are_refused():
    before, after = (each.with_row_index("id") for each in POOLS["table"].iter_slices(6))
    with pytest.raises(InputError, match="does not belong"):
        gathered(after, answers(before, [0, 1, 2]))


def test_equal_rows_keep_their_own_labels_or_else_get_one_each():
    pool = ARRAY[[0, 1, 0, 2, 0, 3]]
    files = answers(pool, [4, 1]), answers(pool, [0, 3])
    assert gathered(pool, *files) == (expected(range(6), [0, 1, 3, 4]), "")
    labels, notices = gathered(pool[[1, 0, 3, 2, 5, 4]], *files, files[0])
    assert (labels.pop(0), labels.pop(2)) == ("was 1", "was 3")
    assert sorted(labels.values()) == ["was 0", "was 4"]
    assert set(labels) < {1, 3, 5}
    assert "among equal rows" in notices


def test_a_label_spares_an_equal_row_that_has_one():
    pool = pl.DataFrame({"text": ["hi", "hi", "bye"], "label": ["own", None, None]})
    labels, _ = gathered(pool[[2, 0, 1]], answers(pool, [1, 2]))
    assert labels == {0: "was 2", 1: "own", 2: "was 1"}


def test_a_word_is_found_in_its_own_sentence(tmp_path):
    def treebank(nouns):
        lines = "1\tthe\t_\t_\t_\t_\t2\tdet\t_\t_\n2\t{}\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n"
        (tmp_path / "a.conllu").write_text("".join(map(lines.format, nouns)))
        return tmp_path / "a.conllu"

    picks = answers(treebank(["owl", "cat", "dog"]), [0, 1], task="deprel")
    assert picks["text"].to_list() == ["[the] {owl}", "[the] {cat}"]
    labels, _ = gathered(treebank(["dog", "owl", "cat"]), picks, task="deprel")
    assert labels == {0: "det", 1: "was 0", 2: "was 1"}


def test_picks_of_texts_label_the_texts_vectors_with_a_warning():
    labels, notices = gathered(ARRAY, answers(POOLS["texts"], [3, 1]))
    assert labels == expected(range(12), [1, 3])
    assert "cannot be checked" in notices


@pytest.mark.parametrize(
    ("pool", "digest"),
    [
        (np.array([[0.1, -0.0, 1e12]] * 2), "aface6321600dc12a"),
        (["Grüße", "b"], "r5479b631e6c36ad9"),
        (POOLS["mixed"], "r36aacf1f36b80d5c"),
    ],
)
def test_digests_stay_as_users_have_them(pool, digest):
    assert row_digests(lindley.load(pool), np.arange(1)).item() == digest


def test_a_models_labels_are_skipped():
    labels = pl.DataFrame({"row": range(4), "label": [*"abc", None]})
    labels = labels.with_columns(source=pl.Series(["person", "Model", None, None]))
    found, notices = gathered(ARRAY, labels)
    assert (found, "1 line(s)" in notices) == ({0: "a", 2: "c"}, True)


def test_the_datas_columns_are_never_taken_for_ours():
    data = pl.DataFrame(
        {"id": [*"pqr"], "label": [7, 8, 9], "rank": [3, 1, 2], "score": [0.5, 0.1, 0.2]}
    ).with_columns(source=pl.Series(["person", "model", "model"]), kind=None)
    picks = answers(data, [2, 0], label="kind")
    assert picks.columns[6:] == ["data_label", "data_rank", "data_score", "data_source", "label"]
    assert gathered(data, picks, label="kind") == (expected(range(3), [0, 2]), "")
    assert gathered(data, picks.with_columns(label=None), label="kind")[0] == {}
    copy = data.with_columns(kind=pl.Series([None, "a", None]))
    assert gathered(data, copy, label="kind") == ({1: "a"}, "")


def test_labels_in_a_column_named_source_all_count():
    data = pl.DataFrame({"id": [*"pq"], "text": [*"ab"], "source": [None, None]})
    labels = data.with_columns(source=pl.Series(["person", "model"]))
    assert gathered(data, labels, label="source")[0] == {0: "person", 1: "model"}


@pytest.mark.parametrize(
    ("typed", "read"),
    [(["1.0", "2.0"], ["1", "2"]), (['["bill"]', "[]"], ["bill"]), (["cafe\u0301"], ["caf\u00e9"])],
)
def test_labels_are_read_as_the_datas_own_are(typed, read):
    labels = pl.DataFrame({"row": range(len(typed)), "label": typed})
    assert list(gathered(ARRAY, labels)[0].values()) == read


def test_of_two_label_columns_the_filled_one_counts():
    labels = pl.DataFrame({"row": [0, 1], "Label": ["a", "b"], "label": [None, None]})
    assert gathered(ARRAY, labels)[0] == {0: "a", 1: "b"}
    with pytest.raises(InputError, match="'Label' and 'label', which differ"):
        gathered(ARRAY, labels.with_columns(label=pl.lit("a")))
