"""No row is taken for a header in silence, and no header for a row."""

import warnings

import numpy as np
import pytest

from lindley import InputError, LindleyWarning
from lindley.datasets import load, read_frame

g = np.random.default_rng(0)
WORDS = ["see", "you", "at", "six", "the", "train", "is", "late", "bring", "tea"]
TEXTS = [" ".join(g.choice(WORDS, g.integers(3, 9))) for _ in range(60)]
FLOWERS = [
    [*(f"{x:.1f}" for x in g.normal(5, 1, 4)), ("Iris-a", "Iris-b")[n // 30]] for n in range(60)
]
ROWS = {
    "sms.tsv": ("\t", [[("yes", "no")[n % 2], text] for n, text in enumerate(TEXTS)]),
    "short.tsv": ("\t", [["yes", "Ok"], *(["yes", text] for text in TEXTS)]),
    "binary.txt": ("\t", [[text, str(n % 2)] for n, text in enumerate(TEXTS)]),
    "flowers.csv": (",", FLOWERS),
    "glass.data": (",", [[str(n + 1), *row[:4], str(n // 30)] for n, row in enumerate(FLOWERS)]),
    "census.data": (", ", [["?" if n == 0 else row[0], *row[1:]] for n, row in enumerate(FLOWERS)]),
    "aligned.dat": ("   ", [row[:4] for row in FLOWERS]),
    "lines.txt": ("", [[text] for text in TEXTS]),
    "lines.csv": ("", [[text] for text in TEXTS]),
    "commas.txt": ("", [[text.replace(" ", ", ", (n + 1) % 3)] for n, text in enumerate(TEXTS)]),
    "amount.txt": ("", [["it costs 1,000 dollars"], *([text] for text in TEXTS)]),
    "words.txt": ("", [[word] for word in WORDS]),
}


def write(path, separator, rows):
    path.write_text("".join(separator.join(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("name", ROWS)
def test_a_file_without_a_header_is_read_whole(tmp_path, name):
    separator, rows = ROWS[name]
    path = write(tmp_path / name, separator, rows)
    with pytest.warns(LindleyWarning, match="no header.*--no-header"):
        found = read_frame(path)
    with warnings.catch_warnings(action="error"):
        assert read_frame(path, no_header=True).equals(found)
    assert found.columns == [str(n + 1) for n in range(len(rows[0]))]
    assert [[cell.strip() for cell in row] for row in found.rows()] == rows


def test_columns_are_named_by_number(tmp_path):
    path = write(tmp_path / "sms.tsv", *ROWS["sms.tsv"])
    with pytest.warns(LindleyWarning):
        dataset = load(path, label="1")
    assert (dataset.classes, dataset.items.texts) == (("no", "yes"), tuple(TEXTS))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("sms.tsv", ["kind", "sms"]),
        ("sms.tsv", ["yes", "text"]),
        ("binary.txt", ["What did they write to you?", "class"]),
        ("flowers.csv", ["a", "b", "c", "d", "e"]),
        ("flowers.csv", ["0", "1", "2", "3", "kind"]),
        ("flowers.csv", ["0", "1", "2", "3", "4"]),
        ("flowers.csv", ["4", "5", "6", "7", "kind"]),
        ("flowers.csv", ["400", "403", "410", "425", "kind"]),
        ("lines.txt", ["Text"]),
        ("commas.txt", ["review"]),
    ],
)
def test_a_header_is_kept_without_a_warning(tmp_path, name, header):
    separator, rows = ROWS[name]
    table = read_frame(write(tmp_path / name, separator, [header, *rows]))
    assert (table.columns, table.height) == (header, len(rows))


@pytest.mark.parametrize(
    "rows",
    [
        [["Thanks"], *ROWS["lines.csv"][1]],
        [["rare", TEXTS[0] + " now"], *ROWS["sms.tsv"][1]],
        [["400", "402", "404", "406"], *ROWS["aligned.dat"][1]],
        [["Ada", "Leeds"], ["Bo", "York"]],
        [["0", "1"], ["1", "1"], ["0", "0"]],
    ],
)
def test_doubt_names_the_flag_that_settles_it(tmp_path, rows):
    path = write(tmp_path / "table.csv", ",", rows)
    with pytest.warns(LindleyWarning, match="taken for the header.*--no-header"):
        assert read_frame(path).columns == rows[0]
    assert list(map(list, read_frame(path, no_header=True).rows())) == rows


def test_a_column_that_is_asked_for_shows_the_header(tmp_path):
    path = write(tmp_path / "survey.csv", "", [["What would you change?"], *ROWS["lines.csv"][1]])
    assert read_frame(path, names=["what would you change?"]).height == len(TEXTS)


def test_a_first_row_with_a_blank_end_is_no_title_under_the_flag(tmp_path):
    path = write(tmp_path / "a.tsv", "\t", [["unlabelled so far"], *ROWS["binary.txt"][1]])
    assert read_frame(path, no_header=True)["1"].to_list() == ["unlabelled so far", *TEXTS]


def test_a_repeated_name_names_the_flag(tmp_path):
    with pytest.raises(InputError, match="--no-header"):
        read_frame(write(tmp_path / "a.csv", ",", [["x", "x"], ["1", "2"]]))


def test_a_row_of_units_is_named(tmp_path):
    path = write(tmp_path / "a.csv", ",", [list("abcde"), ["cm", "cm", "-", "kg", ""], *FLOWERS])
    with pytest.warns(LindleyWarning, match="skipped.*2 .'cm cm - kg"):
        assert list(map(list, read_frame(path).rows())) == FLOWERS
