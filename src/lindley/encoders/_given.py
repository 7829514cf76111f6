"""Vectors that the user brings: arrays and functions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.array_files import widened
from lindley.core.arrays import Floats, Ints, first_non_finite_row, release_pages, row_chunks
from lindley.core.errors import InputError
from lindley.core.items import Items, Numbers, Sentences, Table, Texts
from lindley.core.tensors import as_array
from lindley.encoders._encoding import Encoding


def as_ndarray(given: Any, name: str) -> NDArray[Any]:
    """An array, tensor, frame or sparse matrix as an array, uncopied if possible."""
    try:
        values = np.asarray(as_array(given, name))
        return values.astype(np.float64) if values.dtype.hasobject else values
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of numbers, [row, feature]: {error}") from error


def as_vectors(given: Any, name: str) -> NDArray[Any]:
    """`as_ndarray`, after checking that it holds finite numbers as `[row, feature]`."""
    values = as_ndarray(given, name)
    if values.ndim not in (1, 2) or not values.size or widened(values[:1]).dtype.kind not in "biuf":
        raise InputError(
            f"{name} holds {values.dtype} in the shape {values.shape}; expected numbers as "
            "[row, feature], or in an array or a file as [row, layer, feature]. Pool or flatten "
            "further axes."
        )
    for rows in row_chunks(len(values), values[:1].size):
        if (row := first_non_finite_row(widened(values[rows]))) is not None:
            raise InputError(
                f"{name} has NaN or an infinity in row {rows.start + row} (counted from 0). "
                "Compute it again; if it was in float16, use bfloat16 or float32."
            )
        release_pages(values)
    return values.reshape(len(values), -1)


def take_rows(vectors: NDArray[Any], rows: Ints) -> Floats:
    """Those rows, as float32. Of a mapped file, nothing more stays in memory."""
    taken = np.empty((len(rows), vectors.shape[1]), np.float32)
    for chunk in row_chunks(len(rows), vectors.shape[1]):
        with np.errstate(over="ignore"):  # Vectors are checked for infinities where used.
            taken[chunk] = widened(vectors[rows[chunk]])
        release_pages(vectors)
    return taken


@dataclass(frozen=True, eq=False)
class UserFunction:
    """A user's function as a transform. It is no plain value, so it cannot be saved."""

    function: Callable[[Any], Any]
    name: str

    def __call__(self, items: Items, rows: Ints, /) -> Encoding:
        return Encoding(take_rows(self.of_all(items), rows))

    def of_all(self, items: Items) -> NDArray[Any]:
        """The vectors, `[row, feature]`, from one call on all the items.

        For sentences, the function may also return one `[word, feature]` array for each.
        """
        if isinstance(items, Numbers):
            result = self.function(np.array(items.values))
        elif isinstance(items, Table):
            result = self.function(_as_frame(items))
        elif isinstance(items, Sentences):
            result = _joined(self.function(list(map(list, items.sentences))), items, self.name)
        else:
            result = self.function(list(items.texts if isinstance(items, Texts) else items.paths))
        vectors = as_vectors(result, f"The result of {self.name}")
        if len(vectors) != len(items):
            raise InputError(
                f"{self.name} returned {len(vectors):,} vectors for {len(items):,} rows; return "
                "one for each row (in a treebank, for each word)."
            )
        return vectors


def _as_frame(table: Table) -> pl.DataFrame:
    """The columns in polars' own types, with null for a blank."""
    columns = []
    for column in table.columns:
        if column.words:
            cells = pl.Series(column.words).replace("", None).gather(column.values)
        else:
            cells = pl.Series(column.values, nan_to_null=True)
        if column.type == "date":
            cells = (cells * 1e3).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        columns.append(cells.alias(column.name))
    return pl.DataFrame(columns)


def _joined(result: Any, items: Sentences, name: str) -> Any:
    if not isinstance(result, list | tuple) or len(result) != len(items.sentences):
        return result
    blocks = [as_vectors(block, f"Sentence {i} from {name}") for i, block in enumerate(result)]
    for index, (block, words) in enumerate(zip(blocks, items.sentences, strict=True)):
        if block.shape != (len(words), blocks[0].shape[1]):
            raise InputError(
                f"{name} returned the shape {block.shape} for sentence {index}, which has "
                f"{len(words)} words; return one vector for each word, all of one width."
            )
    return np.concatenate(blocks)
