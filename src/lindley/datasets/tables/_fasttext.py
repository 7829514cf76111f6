"""fastText's format: a text on each line, among whose words `__label__tea` is a label."""

import io
import re
from itertools import islice

import polars as pl

from lindley.datasets.tables._first_row import is_sentence, is_usual_name
from lindley.datasets.tables._header import ROWS_EXAMINED

_PREFIX = "__label__"
_LABEL = rf"(?:^|\s){_PREFIX}\S+"
_LABELLED_LINE = re.compile(rf"^\s*{_PREFIX}[^\s,;|]+(\s|$)|\s{_PREFIX}\S+\s*$")


def is_fasttext(content: bytes) -> bool:
    """Whether lines start or end with a label, and no header makes a table of them."""
    lines = [line.decode() for line in islice(io.BytesIO(content), ROWS_EXAMINED) if line.strip()]
    if not any(map(_LABELLED_LINE.search, lines)):
        return False
    first = lines[0].strip()
    is_text = is_sentence(first) and not any(map(is_usual_name, re.split(r"[\t,;|]", first)))
    return bool(_LABELLED_LINE.search(first)) or (is_text and "\t" not in first)


def fasttext_lines(content: bytes) -> list[str]:
    """The line of each row."""
    return [line for line in content.decode().split("\n") if line.strip()]


def read_fasttext(content: bytes) -> pl.DataFrame:
    """The columns `label` and `text`. The labels are lists if any line has several."""
    lines = pl.Series(fasttext_lines(content))
    labels = lines.str.extract_all(_LABEL).list.eval(
        pl.element().str.strip_chars().str.strip_prefix(_PREFIX)
    )
    return pl.DataFrame(
        {
            "label": labels if (labels.list.len() > 1).any() else labels.list.first(),
            "text": lines.str.replace_all(_LABEL, "").str.strip_chars(),
        }
    )
