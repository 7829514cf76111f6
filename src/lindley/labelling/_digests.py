"""The `digest` column, by which a line finds its row again and a file shows that it is untouched.

In `r5d1c0e97a24f08b3-91c4e2d0`:

    r            keeps a spreadsheet from reading a number; `a` if the row is one of a bare array
    5d1c0e97a2   the row's content, roughly: the same after the data are saved with fewer digits
    4f08b3       the row's exact content
    91c4e2d0     a checksum of the whole file (see `lindley.store`)

Users keep these files, so the way in which a digest is computed must never change.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import Ints, row_chunks
from lindley.core.digests import file_digest
from lindley.core.items import Column, ImageFiles, Numbers, Table
from lindley.datasets import Dataset, describe, folded

DIGEST = re.compile(r"[ar][0-9a-f]{16}")
ROUGH, EXACT = slice(1, 11), slice(1, 17)


def row_digests(dataset: Dataset, examples: Ints) -> pl.Series:
    """A digest of each example's input. It does not depend on the row, the id or the label."""
    contents = _contents(dataset, examples)
    kind = "a" if isinstance(dataset.items, Numbers) and dataset.items.columns is None else "r"
    digests = [kind + _hash(rough, 5) + _hash(exact, 3) for rough, exact in contents]
    return pl.Series("digest", digests, pl.String)


def _hash(content: bytes, n_bytes: int) -> str:
    return hashlib.blake2b(content, digest_size=n_bytes).hexdigest()


def _contents(dataset: Dataset, examples: Ints) -> Iterator[tuple[bytes, bytes]]:
    """Each example's rough and exact content."""
    rows = dataset.item_rows[examples, 0]
    match dataset.items:
        case Numbers(values):
            for chunk in row_chunks(len(rows), values[:1].size):
                numbers = values[rows[chunk]].reshape(-1, values[:1].size)
                yield from _as_bytes(numbers, numbers)
        case Table(columns):
            for chunk in row_chunks(len(rows), sum(each.values[:1].size for each in columns)):
                rough, exact = (
                    np.column_stack([_as_numbers(each, rows[chunk], spell) for each in columns])
                    for spell in (folded, str)
                )
                yield from _as_bytes(rough, exact)
        case ImageFiles(paths):
            for row in rows:
                content = file_digest(paths[row]).encode()
                yield content, content
        case _:  # A word is shown in its sentence, which tells it from the same word elsewhere.
            for text in describe(dataset, examples)["text"].fill_null(""):
                yield folded(text).encode(), text.encode()


def _as_numbers(column: Column, rows: Ints, spell: Callable[[str], str]) -> NDArray[Any]:
    """The cells, with each word as a whole number, which rounding leaves alone."""
    if not column.words:
        return column.values[rows].astype(np.float64)
    present, positions = np.unique(column.values[rows], return_inverse=True)
    numbers = [int(_hash(spell(column.words[each]).encode(), 6), 16) for each in present]
    return np.array(numbers, np.float64)[positions]


def _as_bytes(rough: NDArray[Any], exact: NDArray[Any]) -> Iterator[tuple[bytes, bytes]]:
    def canonical(values: NDArray[Any]) -> NDArray[Any]:
        # NaN and 0 can each be spelled in several ways. No cell is infinite.
        return np.asarray(np.where(np.isnan(values), np.inf, values + 0.0), "<f8")

    rounded = _rounded(rough.astype(np.float64))
    return zip(map(bytes, canonical(rounded)), map(bytes, canonical(exact)), strict=True)


def _rounded(values: NDArray[Any]) -> NDArray[Any]:
    """`[row, feature]` to about 4 digits, and up to 7 where few features must tell rows apart.

    The whole part is always kept: times and counts may differ in their last digit alone.
    """
    n_bits = min(12 + 24 // values.shape[1], 22)
    is_large = np.abs(values) >= 2**n_bits
    fraction, exponent = np.frexp(np.where(is_large, 0, values).astype(np.float32))
    steps = np.rint(np.ldexp(fraction.astype(np.float64), n_bits))
    return np.asarray(np.where(is_large, np.rint(values), np.ldexp(steps, exponent - n_bits)))
