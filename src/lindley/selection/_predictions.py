"""Predictions under several draws, checked and read a few rows at a time."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from copy import copy
from typing import Any, Protocol, Self, TypeAlias, get_args, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.errors import InputError, unknown_name
from lindley.core.tensors import as_array
from lindley.core.threads import in_parallel
from lindley.selection._block import Block
from lindley.selection._block import Form as Form

_AXES = ("example", "draw", "label")
# A block of an array is this fraction of a chunk, to stay in the processor's cache. Predictions
# that are computed on demand come in larger ones.
_STORED_FRACTION, _COMPUTED_FRACTION = 16, 4
_BLOCKS_WORTH_THREADS = 8
# Rounding errors grow with the length of a sum.
_LONGEST_FLOAT32_SUM = 512


@runtime_checkable
class Rows(Protocol):
    """Anything that gives rows on demand, such as a memory-mapped array."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the whole."""
        ...

    def __getitem__(self, rows: Any, /) -> Any: ...


class Predictions:
    """What each draw of a model predicts. A bare array stands for `Predictions(array)`.

    Args:
        values: An array, perhaps memory-mapped, or a tensor. A draw is one fixed function, such as
            a member of an ensemble: the same for every example. A label axis of length 1 is a
            binary model's output for label 1.
        form: What the values are. Rounded probabilities are renormalised.
        axes: The order of the values' axes. Without `draw`, they are a single draw.
        weights: The probability of each draw; by default they weigh the same.
    """

    def __init__(
        self,
        values: ArrayLike | Rows,
        *,
        form: Form = "probabilities",
        axes: str = "example,draw,label",
        weights: ArrayLike | None = None,
    ) -> None:
        if form not in get_args(Form):
            raise unknown_name("form", form, get_args(Form))
        self._values = _arranged(values, axes)
        self._form = form
        self.n_examples, self.n_draws, n_outputs = self._values.shape
        self.n_classes = max(n_outputs, 2)
        self.weights = _checked_weights(weights, self.n_draws)
        self._on_read: Callable[[int], object] = lambda _: None
        self._is_stored = isinstance(self._values, np.ndarray)
        self._allows_float32 = (
            isinstance(self._values, np.ndarray)
            and self._values.itemsize <= 4
            and max(self.n_draws, self.n_classes) <= _LONGEST_FLOAT32_SUM
        )

    def watched(self, on_read: Callable[[int], object]) -> Self:
        """The same predictions, telling `on_read` how many examples each scored block has."""
        watched = copy(self)
        watched._on_read = on_read
        return watched

    def blocks(self, rows: Ints | None = None) -> Iterator[Ints]:
        """`rows` (by default all), in blocks small enough to read at once."""
        rows = np.arange(self.n_examples) if rows is None else rows
        fraction = _STORED_FRACTION if self._is_stored else _COMPUTED_FRACTION
        for chunk in row_chunks(len(rows), fraction * self.n_draws * self.n_classes):
            yield rows[chunk]

    def each(
        self,
        score: Callable[[Block], Floats],
        rows: Ints | None = None,
        *,
        float32_from: float | None = None,
    ) -> Floats:
        """The results of `score` for the blocks of `rows` (by default all), joined.

        The work is done in float64. With `float32_from`, values that are stored in float32 or
        less are scored in float32, and again in float64 where the score falls short of it.
        """

        def scored(block: Ints) -> Floats:
            if float32_from is None or not self._allows_float32:
                return score(self._read(block))
            scores = score(self._read(block, np.float32))
            if (small := scores < float32_from).any():
                scores[small] = score(self._read(block[small]))
            return scores

        blocks, results = list(self.blocks(rows)), []
        # Whatever computes predictions on demand may not be safe to call from two threads.
        is_shared = self._is_stored and len(blocks) >= _BLOCKS_WORTH_THREADS
        with in_parallel(scored, blocks) if is_shared else nullcontext(map(scored, blocks)) as run:
            for result in run:
                results.append(result)
                self._on_read(len(result))
        return np.concatenate(results)

    def probabilities(self, rows: Ints) -> Floats:
        """Normalised float64 probabilities, `[example, draw, label]`."""
        return self._read(rows).probabilities()

    def checked_labels(self, labels: ArrayLike) -> Ints:
        """`labels` as integers, once it is sure that each example has a position on the axis."""
        given = np.asarray(labels)
        if given.shape != (self.n_examples,):
            raise InputError(
                f"There are {self.n_examples} examples, but labels of shape {given.shape}; "
                "give one label for each example."
            )
        known = np.isin(given, np.arange(self.n_classes)) & (given.dtype.kind in "fiub")
        if not known.all():
            raise InputError(
                f"Example {known.argmin()} has the label {given.item(known.argmin())!r}; labels "
                f"must be positions on the label axis, from 0 to {self.n_classes - 1}."
            )
        return given.astype(np.intp)

    def _read(self, rows: Ints, dtype: DTypeLike = np.float64) -> Block:
        is_run = self._is_stored and (np.diff(rows) == 1).all()  # A slice copies nothing.
        stored = np.asarray(self._values[slice(rows[0], rows[-1] + 1) if is_run else rows])
        if stored.dtype.kind not in "fiub":
            raise InputError(f"The predictions are of type {stored.dtype}; expected real numbers.")
        return Block.checked(rows, np.ascontiguousarray(stored, dtype), self._form)


PredictionsLike: TypeAlias = Predictions | ArrayLike


def as_predictions(predictions: PredictionsLike) -> Predictions:
    """`predictions`, where a bare array holds probabilities."""
    return predictions if isinstance(predictions, Predictions) else Predictions(predictions)


def _arranged(values: Any, axes: str) -> Rows:
    """A view of `values` as `[example, draw, label]`."""
    if hasattr(values, "detach"):
        values = as_array(values, "The predictions")
    names = tuple(name.strip() for name in axes.split(","))
    if sorted(names) not in (sorted(_AXES), ["example", "label"]):
        raise InputError(
            f"The axes are {axes!r}; name example, draw and label in the order of the array, "
            "such as draw,example,label."
        )
    try:
        rows = values if isinstance(values, Rows) and names == _AXES else np.asarray(values)
    except ValueError as error:
        raise InputError(f"The predictions do not form an array: {error}") from error
    if len(rows.shape) != len(names) or 0 in rows.shape:
        raise InputError(
            f"The predictions have shape {rows.shape}; expected [{', '.join(names)}], with at "
            "least one of each. Name other axes with --axes, such as example,label for one model."
        )
    if names == _AXES:
        return rows
    if "draw" not in names:
        rows, names = np.asarray(rows)[..., None], (*names, "draw")
    return np.asarray(rows).transpose([names.index(name) for name in _AXES])


def _checked_weights(weights: ArrayLike | None, n_draws: int) -> Floats:
    if weights is None:
        return np.full(n_draws, 1 / n_draws)
    given = np.asarray(weights)
    if given.shape != (n_draws,) or given.dtype.kind not in "fiu":
        raise InputError(
            f"The weights have shape {given.shape} and type {given.dtype}; give one number for "
            f"each of the {n_draws} draws."
        )
    if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
        raise InputError("The weights must be finite, none negative and not all 0.")
    return np.asarray(given / given.sum(dtype=np.float64), dtype=np.float64)
