"""Predictions under several draws, checked and read a few rows at a time."""

from collections.abc import Iterator
from typing import Any, Literal, Protocol, TypeAlias, get_args, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from lindley.core.arrays import Bools, Floats, Ints, row_chunks
from lindley.core.errors import InputError, unknown_name

Form: TypeAlias = Literal["probabilities", "log-probabilities", "logits"]

# Wide enough for three decimals, float16 and bfloat16.
_SUM_TOLERANCE = 0.0051
_HINT = (
    "If these are logits or log-probabilities, or the labels are not on the last axis, say so "
    "with --logits, --log-probs or --axes (in Python: form= or axes=)."
)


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
        values: `[example, draw, label]`, perhaps memory-mapped. A draw is one fixed function,
            such as a member of an ensemble: the same for every example.
        form: What the values are. Rounded probabilities are renormalised.
        weights: The probability of each draw; by default they weigh the same.
    """

    def __init__(
        self,
        values: ArrayLike | Rows,
        *,
        form: Form = "probabilities",
        weights: ArrayLike | None = None,
    ) -> None:
        if form not in get_args(Form):
            raise unknown_name("form", form, get_args(Form))
        self._values: Rows = values if isinstance(values, Rows) else np.asarray(values)
        self._form = form
        shape = tuple(self._values.shape)
        if len(shape) != 3 or 0 in shape:
            raise InputError(
                f"The predictions have shape {shape}; expected [example, draw, label], "
                "with at least one of each."
            )
        self.n_examples, self.n_draws, self.n_labels = shape
        self.weights = _checked_weights(weights, self.n_draws)

    def blocks(self, rows: Ints | None = None) -> Iterator[Ints]:
        """`rows` (by default all), in blocks small enough to read at once."""
        rows = np.arange(self.n_examples) if rows is None else rows
        for chunk in row_chunks(len(rows), 4 * self.n_draws * self.n_labels):
            yield rows[chunk]

    def probabilities(self, rows: Ints) -> Floats:
        """Normalised float64 probabilities, `[example, draw, label]`."""
        values = self._read(rows)
        if self._form != "probabilities":
            np.exp(values - values.max(axis=2, keepdims=True), out=values)
        values /= np.einsum("ndl->nd", values)[:, :, None]
        return values

    def log_likelihood(self, rows: Ints, labels: Ints) -> Floats:
        """The log-probability, `[example, draw]`, of one label for each of `rows`."""
        own = (np.arange(len(rows)), slice(None), labels)
        if self._form != "probabilities":
            return np.asarray(log_softmax(self._read(rows), axis=2)[own])
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities(rows)[own])

    def _read(self, rows: Ints) -> Floats:
        stored = np.asarray(self._values[rows])
        if stored.dtype.kind not in "fiub":
            raise InputError(f"The predictions are of type {stored.dtype}; expected real numbers.")
        values = stored.astype(np.float64)
        if self._form == "logits":
            _refuse(~np.isfinite(values.max(axis=2)), rows, "hold NaN or an infinity.")
            return values
        with np.errstate(over="ignore"):
            mass = values if self._form == "probabilities" else np.exp(values)
        sums = np.einsum("ndl->nd", mass)
        _refuse(np.isnan(sums), rows, "hold NaN or an infinity.")
        if mass.min() < 0:
            _refuse(mass.min(axis=2) < 0, rows, f"hold a negative probability. {_HINT}")
        off = np.abs(sums - 1) > _SUM_TOLERANCE
        total = sums.flat[off.argmax()]
        _refuse(off, rows, f"sum to a probability of {total:.4g}, where 1 is expected. {_HINT}")
        return values


PredictionsLike: TypeAlias = Predictions | ArrayLike


def as_predictions(predictions: PredictionsLike) -> Predictions:
    """`predictions`, where a bare array holds probabilities."""
    return predictions if isinstance(predictions, Predictions) else Predictions(predictions)


def _refuse(faulty: Bools, rows: Ints, fault: str) -> None:
    if faulty.any():
        position, draw = np.argwhere(faulty)[0]
        raise InputError(f"The predictions for example {rows[position]}, draw {draw} {fault}")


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
