"""fastText's format: a text on each line, among whose words `__label__tea` is a label."""

import io
import re
from itertools import islice

import polars as pl

from lindley.datasets.tables._header import ROWS_EXAMINED, count_names, is_sentence

_PREFIX = "__label__"
_LABEL = rf"(?:^|\s){_PREFIX}\S+"
_LABELLED_LINE = re.compile(rf"^\s*{_PREFIX}[^\s,;|]+(\s|$)|\s{_PREFIX}\S+\s*$")


def is_fasttext(content: bytes) -> bool:
    """Whether lines start or end with a label, and no header makes a table of them."""
    lines = [line.decode() for line in islice(io.BytesIO(content), ROWS_EXAMINED) if line.strip()]
    if not any(map(_LABELLED_LINE.search, lines)):
        return False
    first = lines[0].strip()
    is_text = is_sentence(first) and not count_names(re.split(r"[,;|]", first), [], ())
    return bool(_LABELLED_LINE.search(first)) or (is_text and "\t" not in first)


def read_fasttext(lines: list[str]) -> pl.DataFrame:
    """The columns `label` and `text`. The labels are lists if any line has several."""
    rows = pl.Series(list(filter(str.strip, lines)))
    labels = rows.str.extract_all(_LABEL).list.eval(
        pl.element().str.strip_chars().str.strip_prefix(_PREFIX)
    )
    labels = pl.select(pl.when(labels.list.len() > 0).then(labels)).to_series()
    return pl.DataFrame(
        {
            "label": labels if (labels.list.len() > 1).any() else labels.list.first(),
            "text": rows.str.replace_all(_LABEL, "").str.strip_chars(),
        }
    )
