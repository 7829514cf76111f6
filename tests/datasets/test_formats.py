"""Formats other than CSV, and writing some rows of each again."""

import json
import sys
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from lindley import InputError, LindleyWarning
from lindley.datasets import load, read_frame, read_table, subset_writer

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

ARFF = r"""% Made up.
@RELATION tea
@attribute 'steep time' REAL
@Attribute note string
@attribute	kind {green, 'earl grey'}
@attribute day date "yyyy-MM-dd"

@DATA
2.5, 'it\'s hot, 90%', 'earl grey', 2024-05-01
% no row
?,"?",green,? % a remark
{1 'a, b', 3 2024-05-02}
"""
NESTED = [
    {"id": 1, "data": {"text": "hi", "by": {"age": 7}}, "tags": [1, 2]},
    {"id": 2, "data": None, "tags": [3]},
    {"id": 3, "data": {"text": "bye"}, "tags": []},
]
FLAT = {"data.text": ["hi", None, "bye"], "data.by.age": [7, None, None], "tags": [[1, 2], [3], []]}


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write


def test_fasttext_lines(save):
    lines = 'no label as yet\n__label__tea how long, "roughly\n\nfine or coarse __label__coffee\n'
    dataset = load(save("cooking.train", lines))
    assert dataset.items.texts == ("no label as yet", 'how long, "roughly', "fine or coarse")
    assert (dataset.classes, dataset.labels.tolist()) == (("coffee", "tea"), [-1, 1, 0])
    several = read_frame(save("a.txt", "__label__a __label__b one\n__label__a\ttwo\n"))
    assert several.rows() == [(["a", "b"], "one"), (["a"], "two")]


def test_a_table_with_such_labels_stays_a_table(save):
    assert load(save("a.tsv", "label\ttext\n__label__a\tone\n")).classes == ("__label__a",)


def test_arff(save):
    assert read_frame(save("tea.arff", ARFF)).to_dict(as_series=False) == {
        "steep time": [2.5, None, 0],
        "note": ["it's hot, 90%", "?", "a, b"],
        "kind": ["earl grey", "green", "green"],
        "day": ["2024-05-01", None, "2024-05-02"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,a,green\n", "line 13: 3 values, but 4"),
        (ARFF + "{7 1}\n", "line 13: 5 values, but 4"),
        (ARFF.replace("string", "relational"), "'note'.*'relational'"),
        ("a,b\n1,2\n", "no line @data"),
    ],
)
def test_a_faulty_arff_is_explained(save, content, message):
    with pytest.raises(InputError, match=message):
        read_frame(save("tea.arff", content))


def test_inner_keys_are_columns_in_every_format(save, tmp_path):
    pl.DataFrame(NESTED).write_parquet(tmp_path / "a.parquet")
    for source in (
        save("a.jsonl", "\n".join(map(json.dumps, NESTED))),
        save("b.json", "\n".join(map(json.dumps, NESTED))),
        save("a.json", json.dumps({"version": 2, "rows": NESTED}, indent=2)),
        tmp_path / "a.parquet",
        pl.DataFrame(NESTED),
        pytest.importorskip("pandas").DataFrame(NESTED),
    ):
        assert read_frame(source).drop("id").to_dict(as_series=False) == FLAT
        assert read_frame(source, names=["data"]).columns == ["id", "data", "tags"]


def test_keys_that_are_data_stay_in_their_cell(save):
    lines = [json.dumps({"text": "a", "counts": {f"word{n}": 1}}) for n in range(300)]
    assert read_frame(save("a.jsonl", "\n".join(lines))).columns == ["text", "counts"]


def test_a_dotted_name_cannot_hide_another_column(save):
    with pytest.raises(InputError, match=r"two columns named 'a\.b'"):
        read_frame(save("a.jsonl", '{"a.b": 1, "a": {"b": 2}}'))


@pytest.mark.parametrize(
    "document",
    ['{"x": {"0": 1, "5": 2}, "y": {"0": "a", "5": "b"}}', '{"x": [1, 2], "y": ["a", "b"]}'],
)
def test_json_by_columns(save, document):
    assert read_frame(save("a.json", document)).rows() == [(1, "a"), (2, "b")]


def test_a_hugging_face_dataset_is_a_frame_with_named_classes(monkeypatch):
    class Image:
        pass

    class Dataset:
        shape = (3, 3)

        def __init__(self):
            label = SimpleNamespace(names=["neg", "pos"], int2str=None)
            self.features = {"text": None, "label": label, "photo": Image()}
            self.features["moods"] = SimpleNamespace(feature=label)

        def to_polars(self):
            cells = {"text": list("abc"), "label": [1, 0, -1], "photo": [b""] * 3}
            return pl.DataFrame(cells | {"moods": [[0, 1], [], None]})

    monkeypatch.setitem(sys.modules, "datasets", SimpleNamespace(Dataset=Dataset))
    with pytest.warns(LindleyWarning, match="'photo' holds media"):
        rows = read_frame(Dataset()).rows()
    assert rows == [("a", "pos", ["neg", "pos"]), ("b", "neg", []), ("c", None, None)]


@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
def test_stray_quotes_in_one_column_swallow_no_rows(save, name):
    texts = [f"review number {n}" for n in range(20)]
    texts[3], texts[9] = '"great screen', 'it measures 27"'
    assert list(load(save(name, "\n".join(["text", *texts]))).items.texts) == texts


@pytest.mark.parametrize(
    ("name", "content", "n_rows"),
    [
        ("a.csv", 'text\n"great screen\nit measures 27"\n', 1),
        ("a.tsv", 'text\tlabel\n"a\t1\nb"\t2\nc\n', 3),
    ],
)
def test_quotes_that_may_join_rows_are_named(save, name, content, n_rows):
    with pytest.warns(LindleyWarning, match="quotes.* join"):
        assert len(read_frame(save(name, content))) == n_rows


def workbook(path, rows):
    options = {"default_date_format": "d/m/yy", "strings_to_formulas": False}
    with pytest.importorskip("xlsxwriter").Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return path


@pytest.mark.extra
def test_a_word_among_a_workbooks_numbers_stays(tmp_path):
    rows = [["x", "label"], [0.1234567890123, 1], [2, 2], [3, "NA"], [4, None]]
    dataset = load(workbook(tmp_path / "a.xlsx", rows))
    assert (dataset.classes, dataset.labels.tolist()) == (("1", "2", "NA"), [0, 1, 2, -1])
    assert read_frame(tmp_path / "a.xlsx")["x"][0] == 0.1234567890123


def kept(path, rows, **options):
    out = path.with_name(f"kept{path.suffix}")
    subset_writer(path, load(path, **options), out, **options)(np.array(rows))
    return out


@pytest.mark.extra
@pytest.mark.parametrize("header", [[["t", "T", "day", "ok", "text"]], []])
def test_kept_rows_of_a_workbook_are_all_there(tmp_path, header):
    rows = [[n, n / 3, datetime(2024, 5, n + 1), n > 1, f"=tea for {n} people"] for n in range(4)]
    path = workbook(tmp_path / "a.xlsx", header + rows)
    out = kept(path, [0, 2, 3], text="text" if header else "5")
    assert read_table(path).height == 4
    assert read_table(out).equals(read_table(path)[[0, 2, 3]])


@pytest.mark.parametrize(
    ("name", "header", "lines", "options"),
    [
        ("a.train", "", ["__label__a one", "two __label__b", "__label__a  three"], {}),
        ("a.arff", "@attribute x real\n@data\n", ["1.50", "2", "{0 3}"], {}),
        ("a.jsonl", "", [f'{{"a": {{"b": "{n}"}}}}' for n in "xyz"], {"text": "a.b"}),
        (
            "a.tsv",
            "",
            ["no\tsee you at six", "no\tcall me at ten", "no\tgo on then"],
            {"label": "1"},
        ),
        ("a.txt", "", ["well, see you soon", "call me at ten", "go on then"], {}),
        ("a.data", "", ["1.5 2", "3 4", "5 6"], {}),
        (
            "a.csv",
            "Why did you go?\n",
            ["it was late", "I was so tired", "no one came"],
            {"text": "Why did you go?"},
        ),
    ],
)
def test_kept_rows_are_written_as_they_came(save, name, header, lines, options):
    out = kept(save(name, header + "\n".join(lines)), [2, 0], **options)
    assert out.read_text() == f"{header}{lines[0]}\n{lines[2]}\n"


def test_kept_rows_of_parquet_keep_their_structs(tmp_path):
    pl.DataFrame(NESTED).write_parquet(path := tmp_path / "a.parquet")
    assert pl.read_parquet(kept(path, [2], text="data.text")).equals(pl.DataFrame(NESTED)[2])


@pytest.mark.extra
def test_a_failed_formula_is_named_if_its_sheet_is_read(tmp_path):
    with pytest.importorskip("xlsxwriter").Workbook(tmp_path / "a.xlsx") as book:
        for name, error in (("other", "#REF!"), ("data", "#DIV/0!")):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["x", 1.5, 2.5, 3.5])
            sheet.write_column(0, 1, ["label", "a", "b", "a"])
            sheet.write_formula("A3", "=1/0", None, error)
    with pytest.warns(LindleyWarning, match="Cell A3 .* '#DIV/0!', and is read as a blank. Corr"):
        assert read_frame(tmp_path / "a.xlsx", "data")["x"].to_list() == [1.5, None, 3.5]
