"""Each line of a file is a row, the header, or named as skipped. Cells keep their characters."""

import datetime as dt
import json

import numpy as np
import polars as pl
import pytest

from lindley import InputError, LindleyWarning
from lindley.datasets import load, load_like, read_frame, read_table

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

WORDS = ["the", "parcel", "came", "late", "and", "was", "très", "bon", "7", "NA"]
MARKS = [",", ", ", ";", "|", "\t", '"', '" ', "\n", "\r\n", "\n\n", "'", ". "]


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def random_text(rng):
    words = rng.choice(WORDS, rng.integers(3, 8))
    gaps = rng.choice([" ", *MARKS], len(words), p=[0.7, *[0.3 / len(MARKS)] * len(MARKS)])
    return '"' * (rng.random() < 0.1) + "".join(np.c_[words, gaps].ravel()) + "end"


def random_frame(rng):
    """A column of texts, alone or among others of any type. Any cell but the last may be empty."""
    n = int(rng.choice([3, 12, 60]))
    makers = {
        "remark": lambda: random_text(rng),
        "label": lambda: str(rng.choice(["yes", "no, never", 'a "maybe"'])),
        "size": lambda: round(float(rng.normal()) * 1000, 3),
        "count": lambda: int(rng.integers(-9, 900)),
        "town": lambda: str(rng.choice(["Köln", "New York", "x;y"])),
        "day": lambda: dt.datetime(2020, 1, 1) + dt.timedelta(hours=int(rng.integers(9999))),
        "member": lambda: bool(rng.integers(2)),
    }
    names = ["remark", *rng.permutation([*makers][1:])[: rng.choice([0, 0, 1, 1, 3, 6])]]
    columns = {}
    for name in map(str, rng.permutation(names)):
        cells = [makers[name]() for _ in range(n)]
        for row in np.flatnonzero(rng.random(n - 1) < rng.choice([0, 0.2])):
            cells[row] = "" if name == "remark" and rng.random() < 0.5 else None
        columns["text" if name == "remark" and rng.random() < 0.5 else name] = cells
    return pl.DataFrame(columns)


def write(frame, library, path):
    """Returns the frame that wrote the file."""
    if library == "polars":
        method = {".jsonl": frame.write_ndjson, ".parquet": frame.write_parquet}.get(path.suffix)
        method(path) if method else frame.write_csv(path, separator=",\t"[path.suffix == ".tsv"])
        return frame
    frame = pytest.importorskip("pandas").DataFrame(frame.to_dict(as_series=False))
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True, date_format="iso")
    elif path.suffix == ".parquet":
        pytest.importorskip("pyarrow")
        frame.to_parquet(path)
    else:
        frame.to_csv(path, sep=",\t"[path.suffix == ".tsv"], index=False)
    return frame


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("library", ["polars", pytest.param("pandas", marks=pytest.mark.extra)])
def test_a_file_loads_as_the_frame_that_wrote_it(tmp_path, library, suffix):
    for seed in range(12):
        path = tmp_path / f"{seed}{suffix}"
        frame = write(random_frame(np.random.default_rng(seed)), library, path)
        assert load(path).digest == load(frame).digest, seed


def test_a_row_that_equals_the_numbers_of_the_columns_is_no_header(save):
    assert len(load(save("1,2\n3,1\n1,2\n2,2\n4,1\n"), no_header=True)) == 5
    assert len(load(save("0,1\n5,3\n0,1\n2,2\n"))) == 3


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_empty_texts_of_a_single_column_are_rows(save, name):
    content = 'text\nso good\n""\nso bad\n\nfine\n""\n\n'
    assert load(save(content, name)).items.texts == ("so good", "", "so bad", "", "fine", "")


def test_a_line_of_empty_cells_is_a_row_unless_the_others_show_it_to_be_a_gap(save):
    assert load(save("text,label\nhi,a\n,\n\nho,\n,\n")).items.texts == ("hi", "", "ho")
    assert len(load(save("x,label\n1.5,a\n,\n2.5,\n"))) == 2
    assert len(load(save('text,label\nhi,a\n" \n",\nho,b\n'))) == 3


def test_skipped_lines_are_named_by_their_numbers(save):
    content = 'Survey of May\ntext,label\n"two\nlines",a\n\nhi,b\ntext,label\nho,a\n'
    with pytest.warns(LindleyWarning, match=r"3 line.* 1 \('Survey.* 7 \('text,.* 5 \(blank"):
        assert len(read_frame(save(content))) == 3


@pytest.mark.parametrize("n_labelled", [0, 3, 20])
@pytest.mark.parametrize("last", ["", "\tpos"])
def test_stray_quotes_swallow_no_line_of_a_tsv(save, n_labelled, last):
    texts = [f"this is review {n}" for n in range(20)]
    lines = [text + "\tneg" * (n < n_labelled) for n, text in enumerate(texts)]
    texts[5], texts[11] = '"wide panel', 'it is 24"'
    lines[5], lines[11] = texts[5], texts[11] + last
    path = save("\n".join(["text\tlabel", *lines]), "a.tsv")
    assert read_table(path)["text"].to_list() == texts


@pytest.mark.parametrize("label", ["", "\tneg"])
def test_nor_do_many_pairs_of_stray_quotes(save, label):
    texts = ['"wide panel', "and bright", 'it is 24"', "fine"] * 9
    path = save("text\tlabel\n" + "".join(f"{text}{label}\n" for text in texts), "a.tsv")
    assert read_table(path)["text"].to_list() == texts


def test_quotes_of_a_csv_that_join_whole_rows_are_named(save):
    with pytest.warns(LindleyWarning, match="join several lines.* row 1"):
        assert len(load(save('text,label\nhi,a\n"wide,b\nfine,a\nit is 24",b\n'))) == 2


def test_unlabelled_lines_at_the_top_of_a_file_without_a_header_are_rows(save):
    lines = [f"this is review {n}" + f"\t{'ab'[n % 2]}" * (n > 3) for n in range(30)]
    assert len(load(save("\n".join(lines), "a.tsv"))) == 30


@pytest.mark.parametrize(
    "content",
    [
        "# made of\n# x,y\ntext,label\n" + "so good,a\nso bad,b\n" * 4,
        "| text | label |\n|---|:---:|\n" + "| so good | a |\n| so bad | b |\n" * 4,
        ("\ufefftext,label\n" + "so good,a\nso bad,b\n" * 2) * 2,
    ],
    ids=["comments", "markdown", "joined files"],
)
def test_lines_that_are_no_examples_make_no_class(save, content):
    dataset = load(save(content))
    assert (len(dataset), dataset.classes) == (8, ("a", "b"))


@pytest.mark.parametrize("name", ["new.txt", "new.csv"])
@pytest.mark.parametrize("texts", [("Hello, my card is lost",), ("Hi, is it on", "No, it is off")])
def test_new_texts_without_a_header_keep_their_commas(save, name, texts):
    layout = load(save("text,label\nhi,a\nho,b\n")).schema
    assert load_like(save("\n".join(texts), name), layout).items.texts == texts


def test_new_rows_without_a_header_are_divided_as_the_training_rows_were(save):
    layout = load(save("home;size\nsea,deep;1\nsoil;5\nsoil;3\n")).schema
    assert load_like(save("sea,deep;4\n"), layout).items.columns[0].words == ("sea,deep",)


def test_short_rows_of_quoted_cells_may_hold_another_separator(save):
    rows = [["HITId", "Note", "Input.text", "Answer.label", "Approve", "Reject"]]
    rows += [[f"H{n}", "BatchId:1;", f"it was day {n}", "ab"[n % 2]] for n in range(12)]
    table = read_table(save("".join('"' + '","'.join(row) + '"\n' for row in rows)))
    assert table.columns == rows[0]
    assert table.rows() == [(*row, None, None) for row in rows[1:]]


@pytest.mark.parametrize("other_row", ["plain,0,5", '5" disk,3,7'])
def test_a_span_counts_the_line_ends_in_its_cell(save, other_row):
    path = save(f'text,start,end\r\n"one\r\ntwo\rsix ten",9,12\r\n{other_row}\r\n')
    items = load(path, span="start,end").items
    assert items.texts[0] == "one\r\ntwo\rsix ten"
    assert items.texts[0][slice(*items.spans[0])] == "six"


@pytest.mark.parametrize("columns", [slice(None), slice(2, None)], ids=["numbers", "words"])
def test_the_further_headers_of_a_survey_are_skipped(save, columns):
    rows = [
        ["StartDate", "Progress", "Q1", "Q2"],
        ["Start Date", "Progress", "What did you think of it?", "Would you come again?"],
        [json.dumps({"ImportId": each}) for each in ("startDate", "progress", "QID1", "QID2")],
        *([f"2024-05-{n + 10}", f"{n * 9}", f"it was day {n}", "ab"[n % 2]] for n in range(9)),
    ]
    path = save(pl.DataFrame(rows, orient="row")[:, columns].write_csv(include_header=False))
    with pytest.warns(LindleyWarning, match=r"2 line.*skipped"):
        dataset = load(path, text="Q1", label="Q2")
    assert (len(dataset), dataset.classes) == (9, ("a", "b"))


def test_a_first_example_with_words_among_its_numbers_stays(save):
    assert len(load(save("x,y,label\nn.d.,n.d.,a\n" + "1.5,2,a\n2.5,7,b\n" * 20))) == 41


def test_of_two_header_rows_the_fuller_has_the_names(save):
    table = read_frame(save("Body,,,Result\nsize,mass,age,label\n" + "1.5,2,3,a\n" * 5))
    assert (table.columns, len(table)) == (["size", "mass", "age", "label"], 5)


def test_two_separators_that_are_equally_good_are_both_named(save):
    content = "a;b,c\np;q,r\ns;t,u\n"
    with pytest.raises(InputError, match=r"';' as well as at ','.*--label"):
        load(save(content))
    assert load(save(content), label="c").classes == ("r", "u")
    assert read_frame(save("sep=;\n" + content)).columns == ["a", "b,c"]


def test_the_encoding_can_be_stated_and_then_a_cut_letter_harms_no_other(save):
    good = "Привет, это хороший отзыв 😀\n"
    path = save(f"text\n{good * 40}cut ".encode() + "😀".encode()[:2] + f"\n{good}".encode())
    with pytest.warns(LindleyWarning, match="--encoding"):
        load(path)
    with pytest.warns(LindleyWarning, match="1 character"):
        texts = load(path, encoding="utf-8").items.texts
    assert set(texts) == {good.strip(), "cut \ufffd"}
    with pytest.raises(InputError, match="--encoding"):
        load(path, encoding="latin-99")


@pytest.mark.parametrize("encoding", ["cp850", "utf-8", "utf-16"])
def test_new_rows_are_in_the_training_encoding_or_in_unicode(save, encoding):
    layout = load(save("text\nschön\n".encode("cp850")), encoding="cp850").schema
    assert load_like(save("text\nübel\n".encode(encoding)), layout).items.texts == ("übel",)
