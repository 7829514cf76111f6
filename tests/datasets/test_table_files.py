"""Files as people save them give the same data as the clean file."""

import csv
import gzip
import io
import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lindley import InputError, LindleyWarning
from lindley.datasets import as_numbers, load, read_table

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

NUMBERS = [
    ["id", "width", "mass", "label"],
    ["007", "1.5", "1234.5", "café"],
    ["8", "-0.25", "20", "NA"],
    ["x9", "2.125", "3000", ""],
    ["10", "1e-12", "4.5", "café"],
]
TEXTS = [
    ["id", "text", "label"],
    ["007", 'She said "no, thanks"; really', "neg"],
    ["8", "Crème\tbrûlée", ""],
    ["9", "two\nlines", "pos"],
    ["10", "a|b, c", "NA"],
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def with_header(rows, change):
    return [[change(name) for name in rows[0]], *rows[1:]]


def with_index(rows, name):
    return [[str(n - 1) if n else name, *row] for n, row in enumerate(rows)]


WAYS = {
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "all quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "spaces after commas": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "bom": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "crlf": lambda rows: as_csv(rows, lineterminator="\r\n"),
    "crlf twice": lambda rows: as_csv(rows, lineterminator="\r\r\n", quoting=csv.QUOTE_ALL),
    "cr": lambda rows: as_csv(rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "windows-1252": lambda rows: as_csv(rows).encode("cp1252"),
    "utf-16": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "gzip": lambda rows: gzip.compress(as_csv(rows).encode()),
    "title": lambda rows: "Survey of May\n\n" + as_csv(rows),
    "title with a comma": lambda rows: "Survey, May\n\n" + as_csv(rows),
    "padded title": lambda rows: as_csv([["Survey"] + [""] * (len(rows[0]) - 1), *rows]),
    "separator line": lambda rows: "sep=;\n" + as_csv(rows, delimiter=";"),
    "blank rows": lambda rows: as_csv([[], *rows[:2], [], [" ", ""], *rows[2:], ["", "", ""]]),
    "short rows": lambda rows: as_csv(rows).replace(",\n", "\n"),
    "trailing commas": lambda rows: as_csv([[*row, ""] for row in rows]),
    "trailing commas below": lambda rows: as_csv([rows[0], *([*row, ""] for row in rows[1:])]),
    "padded header": lambda rows: as_csv(with_header(rows, " {} ".format)),
    "capital header": lambda rows: as_csv(with_header(rows, str.upper)),
    "repeated header": lambda rows: as_csv([*rows[:3], rows[0], *rows[3:]]),
    "index": lambda rows: as_csv(with_index(rows, "")),
    "index saved twice": lambda rows: as_csv(with_index(with_index(rows, "Unnamed: 0"), "")),
}


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def assert_holds(dataset, rows):
    assert dataset.ids == tuple(row[0] for row in rows[1:])
    assert [[*dataset.classes, ""][at] for at in dataset.labels] == [row[-1] for row in rows[1:]]
    if rows is TEXTS:
        assert dataset.items.texts == tuple(row[1] for row in rows[1:])
    else:
        assert dataset.items.values.tolist() == [list(map(float, row[1:3])) for row in rows[1:]]


def typed(rows):
    table = pl.DataFrame(rows[1:], schema=rows[0], orient="row")
    table = table.with_columns(pl.col("label").replace("", None))
    return table if rows is TEXTS else table.cast({"width": pl.Float64, "mass": pl.Float64})


both_tables = pytest.mark.parametrize("rows", [NUMBERS, TEXTS], ids=["numbers", "texts"])


@both_tables
@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_saving_gives_the_same_data(save, rows, way):
    assert_holds(load(save(WAYS[way](rows))), rows)


@both_tables
def test_typed_formats_give_the_same_data(save, tmp_path, rows):
    typed(rows).write_parquet(tmp_path / "[1].parquet")
    assert_holds(load(tmp_path / "[1].parquet"), rows)
    assert_holds(load(save("\ufeff" + typed(rows).write_ndjson() + "\n", "table.jsonl")), rows)
    assert_holds(load(save(typed(rows).write_json(), "table.json")), rows)
    assert_holds(load(typed(rows).lazy()), rows)


@pytest.mark.extra
@both_tables
@pytest.mark.parametrize("title", [None, "Survey"])
def test_a_workbook_gives_the_same_data(tmp_path, rows, title):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "See the next sheet")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, title)
        for at, row in zip((3, 4, 6, 7, 8), [rows[0], *typed(rows).rows()], strict=True):
            sheet.write_row(at, 1, [int(row[0]) if row[0] == "8" else row[0], *row[1:]])
    with pytest.warns(LindleyWarning, match="only the largest, 'Data'"):
        assert_holds(load(tmp_path / "table.xlsx"), rows)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ([["1,5", "2,250"]], [[1.5, 2.25]]),
        ([["1.234,5", "1.000"]], [[1234.5, 1000]]),
        ([["1,234.5", "1,000"]], [[1234.5, 1000]]),
        ([["0,125", "1 234,5"]], [[0.125, 1234.5]]),
        ([["1.234", "−2", "TRUE"]], [[1.234, -2, 1]]),
        ([["1,5", "1.5"], ["1,250", "1,250"]], [[1.5, 1.5], [1.25, 1250]]),
    ],
)
def test_decimal_marks_are_inferred_from_the_column_and_then_the_table(cells, numbers):
    assert as_numbers(pl.DataFrame(cells, orient="row")).tolist() == numbers


def test_semicolons_with_decimal_commas(save):
    assert load(save("a;b\n1,5;2,5\n3,5;4,5\n")).items.values.tolist() == [[1.5, 2.5], [3.5, 4.5]]


def test_stray_quotes_swallow_no_rows(save):
    table = read_table(save('text\tlabel\n"Hello\ta\nbye"\tb\n"say ""x"""\tc\n', "table.tsv"))
    assert table["text"].to_list() == ['"Hello', 'bye"', 'say "x"']
    assert read_table(save('text,n\n5" disk,1\n3" disk,2\n'))["text"][1] == '3" disk'


def test_a_header_that_starts_like_compressed_data(save):
    assert read_table(save("x^2,y\n1,2\n")).to_dicts() == [{"x^2": "1", "y": "2"}]


def test_a_single_column_keeps_its_commas(save):
    texts = load(save("text\nHello, you\nBye\nWell, yes, no\nA, b\n")).items.texts
    assert texts == ("Hello, you", "Bye", "Well, yes, no", "A, b")


SAYINGS = {
    "cp1250": "Dziękuję bardzo za szybką przesyłkę",
    "cp1251": "Съешь же ещё этих мягких французских булок",
    "cp1252": "It’s a crème brûlée – for £5",
    "cp1254": "Kargo çok hızlı geldi ve teşekkür ederim",
}


@pytest.mark.parametrize("encoding", SAYINGS)
def test_a_code_page_is_found_and_named(save, encoding):
    path = save(f"text,n\n{SAYINGS[encoding]},1\n".encode(encoding))
    with pytest.warns(LindleyWarning, match=f"not UTF-8, and is read as Windows-{encoding[2:]}"):
        assert read_table(path)["text"][-1] == SAYINGS[encoding]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_may_first_show_after_a_megabyte(save, encoding):
    lines = ["text,n", *["a line of the plainest letters that there are,0"] * 25_000, "café,1"]
    assert read_table(save("\n".join(lines).encode(encoding)))["text"][-1] == "café"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("BMI", "utf-8"),
        ("a +AOk- b ~{<:Ky~}", "utf-8"),
        ("<meta charset=cp500>", "utf-8"),
        ("größe", "utf-16-le"),
        ("größe", "utf-16-be"),
        ("größe", "utf-32"),
    ],
)
def test_unicode_is_not_mistaken_for_something_else(save, name, encoding):
    path = save(f"{name},label\n21,a\n24,b\n".encode(encoding))
    assert read_table(path).columns == [name, "label"]


def test_json_values_of_mixed_types_are_text(save):
    records = [{"id": 7, "y": True}, {"id": "007", "y": float("nan")}, {"id": 2**70}]
    table = read_table(save("\n".join(map(json.dumps, records)), "table.jsonl"))
    assert table.rows() == [("7", "true"), ("007", None), (str(2**70), None)]


def test_a_column_of_vectors_gives_features(tmp_path):
    vectors = np.arange(6, dtype=np.float32).reshape(2, 3)
    pl.DataFrame({"embedding": vectors, "label": [0, 1]}).write_parquet(tmp_path / "table.parquet")
    values = load(tmp_path / "table.parquet").items.values
    np.testing.assert_array_equal(values, vectors, strict=True)


def test_cells_are_trimmed_and_a_row_with_any_content_stays(save):
    table = read_table(save("a,b\n x ,1\n,2\n,\nNA,3\n"))
    assert table["a"].to_list() == ["x", None, "NA"]


@pytest.mark.parametrize(("mark", "numbers"), [(",", [1.234, 5]), (".", [1234, 5])])
def test_the_flag_settles_a_comma_that_could_be_either(save, cli, mark, numbers):
    path = save('x,label\n"1,234",a\n5,b\n')
    assert load(path, decimal=mark).items.values.ravel().tolist() == numbers
    asked = ("info", path, "H[label=a]", "--weight", "x", "--json")
    assert "--decimal" in cli(*asked).err
    [bits] = json.loads(cli(*asked, "--decimal", mark).out)["values"].values()
    assert bits == pytest.approx(np.log2(sum(numbers) / numbers[0]))


def test_a_stated_decimal_comma_makes_points_thousands(save):
    assert load(save("x;y\n1.234;2\n"), decimal=",").items.values.tolist() == [[1234, 2]]
    with pytest.raises(InputError, match=r"holds '1\.5'"):
        load(save("x;y\n1.5;2\n"), decimal=",")
    with pytest.raises(InputError, match="a point or a comma"):
        load(save("x;y\n1;2\n"), decimal="comma")


@pytest.mark.extra
def test_a_sheet_can_be_named(tmp_path, save, cli):
    xlsxwriter, path = pytest.importorskip("xlsxwriter"), tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        pl.DataFrame({"x": range(9), "label": ["c"] * 9}).write_excel(book, "Large")
        pl.DataFrame({"x": [4, 7], "label": ["a", "b"]}).write_excel(book, "Small")
    assert load(path, sheet="small").classes == ("a", "b")
    assert "= 1.000000 bits" in cli("info", path, "H[label]", "--sheet", "Small").out
    kept = ("--budget", 2, "--out", tmp_path / "picks.csv", "--subset", tmp_path / "kept.xlsx")
    assert cli("coreset", path, "--sheet", "Small", *kept).code == 0
    assert read_table(tmp_path / "kept.xlsx").rows() == [("4", "a"), ("7", "b")]
    with pytest.raises(InputError, match="Choose from: Large, Small"):
        load(path, sheet="Third")
    with pytest.raises(InputError, match="only to workbooks"):
        load(save("x\n1\n"), sheet="Small")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "x,label", "no data rows"),
        ("a.csv", "x,*\n1,2\n", "cannot be named"),
        ("a.csv", "x,x\n1,2\n", "two columns named 'x'"),
        ("a.csv", "text,label\na,1\nb, c,2\nd,3\n", "line 3: 3 cells, but the table has 2"),
        ("a.csv", "text,label\nb, c,2\nd, e,3\nf,1\n", "line 2: 3 cells, but the table has 2"),
        ("a.csv", 'text,label\na,1\n"b,2\nc,3\n', "line 3: a quoted cell"),
        ("a.csv", 'x,label\n"1,234",a\n5,b\n', "two ways.* --decimal"),
        ("a.csv", gzip.compress(b"x\n1\n")[:-4], "cut short"),
        ("a.jsonl", '{"x": 1}\n{"x": \n', "line 2"),
        ("a.jsonl", '{"x": [1, 2]}\n{"x": [1]}\n', "Row 1 .* has 1 numbers"),
        ("a.parquet", "x\n1\n", "cannot be read as a table"),
        ("a.docx", "x\n1\n", "not of a kind"),
    ],
)
def test_a_file_that_cannot_be_read_is_explained(save, name, content, message):
    with pytest.raises(InputError, match=message):
        load(save(content, name))


CELLS = st.text(alphabet='ab1 ,;\t"\né', min_size=1, max_size=6).map("x{}x".format)


@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(as_csv([("text", "label"), *rows], delimiter=separator).encode())
    assert read_table(path).rows() == rows


@given(st.binary() | st.text(alphabet='a1.,;\t"\n\r \0', max_size=30).map(str.encode))
def test_any_content_gives_a_result_or_our_own_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "arbitrary.csv"
    path.write_bytes(content)
    try:
        dataset = load(path)
    except InputError:
        return
    assert len(dataset.items) == len(dataset) > 0
