"""`raw`: numbers, columns and pixels as they are."""

import math
from dataclasses import dataclass

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.items import ImageFiles, Items, Numbers, Table
from lindley.core.privacy import FEWEST_ROWS
from lindley.core.values import plain
from lindley.encoders._columns import FlatTable, blank_notice, mean_and_deviation
from lindley.encoders._encoding import Encoding, Unfitted, in_chunks
from lindley.encoders._images import Pixels
from lindley.encoders._tfidf import TFIDF

_NUMBERS_EXAMINED = 1_000_000
_FEWEST_ROWS_EXAMINED = 20
# Beyond this ratio of offset to spread, float32 keeps fewer than three digits of the differences.
_LARGE_OFFSET = 1e4


def raw(items: Items) -> Unfitted:
    """Each row flattened. A table's columns, whose units differ, are standardised."""
    moments = "mean and deviation of columns"
    if isinstance(items, ImageFiles):
        return Unfitted(
            lambda *training: FlatPixels(Pixels.fit(*training)), ["image size"], is_slow=True
        )
    if not isinstance(items, Numbers):
        has_text = isinstance(items, Table) and any(each.type == "text" for each in items.columns)
        steps = [moments, "categories", *(TFIDF.steps if has_text else ())]
        return Unfitted(FlatTable.fit, steps, is_slow=has_text)
    if items.columns is not None:
        return Unfitted(
            lambda table, rows: Flat(*mean_and_deviation(table.values[rows])), [moments]
        )
    is_offset = _large_offsets(items, np.arange(len(items))) is not None
    return Unfitted(
        lambda *training: Flat(_large_offsets(*training)), ["large offsets"] * is_offset
    )


@plain("raw.numbers")
@dataclass(frozen=True, eq=False)
class Flat:
    """`(row - centre) / scale`, as far as those are given. A blank is at the centre."""

    centre: Floats | None = None
    scale: Floats | None = None

    def __call__(self, items: Numbers, rows: Ints, /) -> Encoding:
        width = math.prod(items.values.shape[1:])

        def encode(chunk: Ints) -> Floats | Encoding:
            flat = items.values[chunk].reshape(-1, width)
            flat = flat if self.centre is None else flat - self.centre
            if self.scale is None:
                return flat
            is_blank = np.isnan(flat)
            notices = {
                blank_notice(name): chunk[is_blank[:, at]].tolist()
                for at, name in enumerate(items.columns or ())
                if is_blank[:, at].any()
            }
            return Encoding(np.where(is_blank, 0, flat / self.scale), notices)

        return in_chunks(encode, rows, width, width)


@plain("raw.pixels")
@dataclass(frozen=True, eq=False)
class FlatPixels:
    """The pixels of image files."""

    pixels: Pixels

    def __call__(self, items: ImageFiles, rows: Ints, /) -> Encoding:
        size = math.prod(self.pixels.shape)
        return in_chunks(
            lambda chunk: self.pixels.read(items, chunk).reshape(-1, size), rows, size, size
        )


def _large_offsets(items: Numbers, rows: Ints) -> Floats | None:
    """The middle of each feature that lies far from 0 for its spread, and 0 for the others."""
    if np.can_cast(items.values.dtype, np.float32) or not len(rows):
        return None
    n_examined = max(_FEWEST_ROWS_EXAMINED, _NUMBERS_EXAMINED // items.values[0].size)
    sample = items.values[rows[:: max(1, len(rows) // n_examined)]].astype(np.float64)
    sample = sample.reshape(len(sample), -1)
    median = np.median(sample, axis=0)
    distance = np.abs(sample - median)
    # Ties with the median are left out, so that a feature that seldom varies has a spread too.
    is_near = (distance > 0) & (_LARGE_OFFSET * distance < np.abs(median))
    is_offset = 2 * is_near.sum(axis=0) > np.count_nonzero(distance, axis=0)
    if not is_offset.any():
        return None
    # The median is one row's own value, which a saved model must not reveal, so we average a few.
    first = max(0, (len(sample) - FEWEST_ROWS) // 2)
    return np.where(is_offset, np.sort(sample, axis=0)[first:][:FEWEST_ROWS].mean(axis=0), 0)
