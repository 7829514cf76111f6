"""Predictions under several draws, checked and read a few rows at a time."""

from collections.abc import Iterator
from typing import Any, Literal, Protocol, TypeAlias, get_args, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from lindley.core.arrays import Bools, Floats, Ints, row_chunks
from lindley.core.errors import InputError, unknown_name

Form: TypeAlias = Literal["probabilities", "log-probabilities", "logits"]

_AXES = ("example", "draw", "label")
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
        values: An array, perhaps memory-mapped, or a tensor. A draw is one fixed function, such as
            a member of an ensemble: the same for every example.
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
        self.n_examples, self.n_draws, self.n_labels = self._values.shape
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

    def checked_labels(self, labels: ArrayLike) -> Ints:
        """`labels` as integers, once it is sure that each example has a position on the axis."""
        given = np.asarray(labels)
        if given.shape != (self.n_examples,):
            raise InputError(
                f"There are {self.n_examples} examples, but labels of shape {given.shape}; "
                "give one label for each example."
            )
        known = np.isin(given, np.arange(self.n_labels)) & (given.dtype.kind in "fiub")
        if not known.all():
            raise InputError(
                f"Example {known.argmin()} has the label {given.item(known.argmin())!r}; labels "
                f"must be positions on the label axis, from 0 to {self.n_labels - 1}."
            )
        return given.astype(np.intp)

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


def _arranged(values: Any, axes: str) -> Rows:
    """A view of `values` as `[example, draw, label]`."""
    if hasattr(values, "detach"):  # A torch tensor, perhaps with gradients or in bfloat16.
        values = values.detach().cpu()
        values = (values.float() if values.itemsize < 4 else values).numpy()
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
