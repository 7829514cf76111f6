"""An untouched file of picks is replaced, and one that anybody has typed into never is."""

import shutil
from itertools import dropwhile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import InputError
from lindley.datasets import load, read_table
from lindley.labelling import first_picks, gather_labels

pytestmark = pytest.mark.usefixtures("recwarn")  # expected notices stay out of the report

# Written by the first release, and never again: they stand for the files that users have.
RELEASED = Path(__file__).parent / "samples" / "picks-1"
TICKETS = RELEASED / "tickets.csv"


def select(data, budget=4, **options):
    return lindley.select(data, budget=budget, method="uniform", progress=False, **options)


def in_cells(change, **options):
    def edit(path):
        change(pl.read_csv(path, infer_schema=False)).write_csv(path, **options)

    return edit


def answer_in(column, answer="card"):
    def change(table):
        cells = table[column] if column in table.columns else pl.Series([None] * 4, dtype=str)
        return table.with_columns(cells.scatter(1, answer).alias(column))

    return change


def then(first, change):
    def edit(path):
        first(path)
        path.write_bytes(change(path.read_bytes()))

    return edit


LABELLED = in_cells(answer_in("label"))
EDITS = {
    **{f"in {name}": in_cells(answer_in(name)) for name in ("rank", "row", "id", "score", "text")},
    "in label": LABELLED,
    "beside label": in_cells(answer_in("")),
    "renamed header": then(LABELLED, lambda old: old.replace(b"label", b"Antwort")),
    "two people": in_cells(lambda t: answer_in("ben")(answer_in("anna")(t)).drop("label")),
    "only row and answer": in_cells(lambda t: answer_in("anna")(t).select("row", "id", "anna")),
    "only id and label": in_cells(lambda t: answer_in("label")(t).select("id", "label")),
    "semicolons": in_cells(answer_in("anna"), separator=";"),
    "surplus cell": then(Path.touch, lambda old: old[:-1] + b",card\n"),
    "line below": then(Path.touch, lambda old: old + b"all of them are cards\n"),
    "title above": then(LABELLED, lambda old: b"Round 1\n\n" + old),
    "open quote": then(Path.touch, lambda old: old[:-1] + b'"card\n'),
    "two label columns": then(LABELLED, lambda old: old.replace(b"score", b"label")),
    "utf-16": then(LABELLED, lambda old: old.decode().encode("utf-16")),
    "broken bytes": then(LABELLED, lambda old: old[:-9] + b"\0\xff\x81"),
}


@pytest.fixture(params=["present", "released"])
def picks(request, tmp_path):
    if request.param == "released":
        return Path(shutil.copy(RELEASED / "select.csv", tmp_path / "picks.csv"))
    select(TICKETS, out=tmp_path / "picks.csv")
    return tmp_path / "picks.csv"


@pytest.mark.parametrize("edit", EDITS)
def test_edited_picks_are_kept_even_by_force(picks, edit):
    EDITS[edit](picks)
    before = picks.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        select(TICKETS, out=picks, force=True)
    assert picks.read_bytes() == before


@pytest.mark.parametrize(
    "edit",
    [in_cells(answer_in("score", "1")), in_cells(answer_in("anna"), include_header=False)],
    ids=["number over a number", "no header"],
)
def test_the_checksum_shows_edits_that_the_columns_do_not(tmp_path, edit):
    select(TICKETS, out=tmp_path / "picks.csv")
    edit(tmp_path / "picks.csv")
    with pytest.raises(InputError, match="never overwritten"):
        select(TICKETS, out=tmp_path / "picks.csv", force=True)


@pytest.mark.parametrize("data", [TICKETS, np.eye(5)], ids=["same data", "other data"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"], ids=["lf", "crlf"])
def test_untouched_picks_are_replaced(picks, data, line_end):
    picks.write_bytes(picks.read_bytes().replace(b"\n", line_end))
    select(data, 2, out=picks)
    assert len(read_table(picks)) == 2


def test_picks_without_a_line_are_replaced(tmp_path):
    labels = pl.DataFrame({"row": range(6), "label": "a"})
    select(TICKETS, labels=labels, out=tmp_path / "picks.csv")
    assert len(select(TICKETS, out=tmp_path / "picks.csv").picks) == 4


def test_a_released_core_set_is_replaced_while_the_data_have_its_labels(tmp_path):
    out = shutil.copy(RELEASED / "coreset.csv", tmp_path / "kept.csv")
    with pytest.raises(InputError, match="never overwritten"):
        select(TICKETS, out=out, force=True)
    lindley.coreset(RELEASED / "sizes.csv", budget=2, out=out, progress=False)
    assert len(read_table(out)) == 2


def test_a_subset_never_replaces_picks(picks):
    LABELLED(picks)
    with pytest.raises(InputError, match="never overwritten"):
        lindley.coreset(RELEASED / "sizes.csv", budget=2, subset=picks, force=True, progress=False)


def test_read_only_picks_fail_before_the_work(picks):
    picks.chmod(0o444)
    with pytest.raises(InputError, match=r"picks\.csv cannot be written"):
        select(TICKETS, out=picks, rep="no such representation")


def test_released_picks_give_their_labels_even_after_the_texts_are_sorted():
    labels = read_table(RELEASED / "select.csv").with_columns(label=pl.lit("a"))
    for data in (read_table(TICKETS), read_table(TICKETS).sort("text")):
        left = select(data, 6, labels=labels).picks["text"]
        assert set(left) == set(data["text"]) - set(labels["text"])


def test_released_picks_of_numbers_give_their_labels():
    data = read_table(RELEASED / "sizes.csv").drop("label")
    left = select(data, 6, labels=RELEASED / "coreset.csv").rows
    assert set(left) == set(range(6)) - set(pl.read_csv(RELEASED / "coreset.csv")["row"])


def test_the_terminal_shows_as_many_columns_as_fit_a_line(cli, tmp_path):
    pl.DataFrame(np.eye(20) / 3).write_csv(tmp_path / "wide.csv")
    shown = cli("select", tmp_path / "wide.csv", "--budget", 3, "--out", tmp_path / "p.csv").out
    table = [*dropwhile(lambda line: "column_" not in line, shown.splitlines())][:5]
    assert max(map(len, table)) <= 80
    n_shown = table[0].count("column_")
    assert n_shown >= 2
    assert table[0].split()[-1] == f"+{20 - n_shown}"
    assert read_table(tmp_path / "p.csv").width == 20 + 7


def test_a_header_that_looks_like_a_formula_is_disarmed(tmp_path):
    data = pl.DataFrame({"=1+1": [1, 5, 2, 9], "b": [0, 1, 1, 0]})
    for _ in range(2):
        select(data, out=tmp_path / "p.csv")
    assert ",'=1+1," in (tmp_path / "p.csv").read_text()


def test_the_terminal_shows_no_digest():
    header, rows = first_picks(select(TICKETS))
    assert (header, len(rows)) == (["rank", "row", "text"], 4)


def test_a_review_keeps_the_label_that_it_overruled(tmp_path):
    """Only the file knows that the first label of row 2 was wrong, which teaches an audit."""
    inputs = np.arange(8.0)[:, None]
    reviews = {"row": range(4), "given": [None, "b", "b", None], "label": list("abab")}
    pl.DataFrame(reviews).write_csv(file := tmp_path / "labels.csv")
    labels = gather_labels(load(inputs), [file], (), {})
    names = np.array(labels.dataset.classes)
    assert "".join(names[labels.codes[:4]]) == "abab"
    assert "".join(names[labels.unreviewed]) == "abbb"
    assert np.flatnonzero(labels.confirmed).tolist() == [1, 2]
