"""Array types, and the chunking that bounds working memory."""

import mmap
import sys
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lindley.core.errors import InputError

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

IN_CACHE = 64
"""With a `row_size` so many times too large, a chunk stays in the processor's cache."""

_CHUNK_NUMBERS = 4_000_000


def row_chunks(n_rows: int, row_size: int) -> Iterator[slice]:
    """Slices that cover the rows, each holding a few million numbers at `row_size` a row."""
    step = max(1, _CHUNK_NUMBERS // max(1, row_size))
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))


def sums_by(keys: Ints, values: Floats) -> Floats:
    """`[key, output]`, the sums of `values` for keys that count from 0."""
    layout = np.ones(len(keys)), keys, np.arange(len(keys) + 1)
    members = sparse.csc_array(layout, shape=(keys.max(initial=-1) + 1, len(keys)))
    return np.asarray(members @ values)


def effective_count(sizes: Ints | Floats) -> float:
    """Kish's count of groups with these `sizes`: a few large ones outweigh many small ones."""
    return float(sizes.sum() ** 2 / max(np.square(sizes).sum(), 1))


def mapping_of(values: NDArray[Any]) -> mmap.mmap | None:
    """The mapped file that `values` is a view of, if any."""
    while isinstance(values.base, np.ndarray):
        values = values.base
    # A copy-on-write map (mode "c") may hold changes that its file lacks.
    is_shared = isinstance(values, np.memmap) and values.mode != "c"
    return values.base if is_shared and isinstance(values.base, mmap.mmap) else None


def release_pages(values: NDArray[Any]) -> None:
    """If `values` is a memory-mapped file, drop the pages that have been read from memory.

    Otherwise one pass over a large file looks, to a job's memory limit, like holding all of it.
    """
    if (mapping := mapping_of(values)) is not None and sys.platform != "win32":
        mapping.madvise(mmap.MADV_DONTNEED)


def first_non_finite_row(values: NDArray[Any]) -> int | None:
    """The first row that holds NaN or an infinity, if any does."""
    for rows in row_chunks(len(values), values[:1].size):
        finite = np.isfinite(values[rows]).all(axis=tuple(range(1, values.ndim)))
        release_pages(values)
        if not finite.all():
            return int(rows.start + finite.argmin())
    return None


def require_finite(inputs: NDArray[Any]) -> None:
    """Refuse inputs that hold NaN or an infinity, naming the first such row."""
    if (row := first_non_finite_row(inputs)) is not None:
        raise InputError(f"Row {row} of the inputs holds NaN or an infinity; fill or drop it.")
