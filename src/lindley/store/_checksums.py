"""The checksum by which a CSV file shows that nobody has typed into it.

It is eight hexadecimal digits after a hyphen, at the end of each row's `digest`, or else in the
first cell of the column `seal`. Users keep these files, so its computation must never change.
"""

import hashlib
import io
import re

import polars as pl

from lindley.core.digests import digest
from lindley.core.formulas import restore_text
from lindley.store._csv import csv_text

CHECKSUM = re.compile(r"\b(?:[ar][0-9a-f]{16}|seal)(-[0-9a-f]{8})")


def with_checksum(table: pl.DataFrame) -> pl.DataFrame:
    """`table` with a checksum of all its cells, in its column `seal` if it has one."""
    if "seal" in table.columns:
        bare = table.with_columns(seal=pl.when(pl.int_range(pl.len()) == 0).then(pl.lit("seal")))
    else:
        bare = table.with_columns(pl.col("digest").str.replace("-.*", ""))
    holder = pl.col("seal" if "seal" in table.columns else "digest")
    return bare.with_columns(holder + _checksum_of(csv_text(bare)))


def is_untouched(content: str) -> bool:
    """Whether this CSV text has a checksum, and not one cell has changed since."""
    if found := CHECKSUM.search(content):
        return _checksum_of(content.replace(found[1], "")) == found[1]
    # The checks and certified labels of release 0.1 have a SHA-256 of the other columns.
    table = cells_of(content)
    return "seal" in table.columns and table["seal"].drop_nulls().to_list() == [
        "s" + digest(csv_text(table.drop("seal")))[:12]
    ]


def cells_of(content: str) -> pl.DataFrame:
    """The table that `csv_text` wrote, as text."""
    return restore_text(pl.read_csv(io.StringIO(content), infer_schema=False))


def _checksum_of(content: str) -> str:
    # Version control may change the line ends, and nothing else.
    return "-" + hashlib.blake2b(content.replace("\r", "").encode(), digest_size=4).hexdigest()
