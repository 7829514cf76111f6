"""The predictions for a few examples, once they are checked."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.entropy import entropy
from lindley.core.errors import InputError

Form: TypeAlias = Literal["probabilities", "log-probabilities", "logits"]

# Wide enough for three decimals, float16 and bfloat16.
_SUM_TOLERANCE = 0.0051
_HINT = (
    "If these are logits or log-probabilities, or the labels are not on the last axis, say so "
    "with --logits, --log-probs or --axes (in Python: form= or axes=)."
)


@dataclass(frozen=True, eq=False)
class Block:
    """Probabilities up to a factor, since dividing by it would cost as much as the rest of BALD.

    Attributes:
        rows: Which examples these are.
        mass: `[example, draw, label]`, in the precision that the work is to be done in.
        totals: Its sums over the labels.
        logs: Its logarithm, if the predictions came in that form.
    """

    rows: Ints
    mass: Floats
    totals: Floats
    logs: Floats | None

    @classmethod
    def checked(cls, rows: Ints, values: Floats, form: Form) -> Self:
        """The block of `values`, which are the predictions for `rows`."""
        if values.shape[2] == 1:
            values = _with_other_label(rows, values, form)
        with np.errstate(over="ignore", invalid="ignore"):
            if form == "logits":
                highest = values.max(axis=2)
                _refuse(~np.isfinite(highest), rows, "hold NaN or an infinity.")
                values = values - highest[:, :, None]
            mass = values if form == "probabilities" else np.exp(values)
            # Much faster than `sum` along a short axis. With one product for each example, equal
            # examples get equal sums wherever they lie.
            totals = mass @ np.ones(mass.shape[2], mass.dtype)
        if form != "logits":
            _require_distributions(mass, totals, rows)
        return cls(rows, mass, totals, None if form == "probabilities" else values)

    def probabilities(self) -> Floats:
        """`[example, draw, label]`, normalised."""
        return self.mass / self.totals[:, :, None]

    def by_label(self) -> Floats:
        """The same as `[example × label, draw]`."""
        divided = np.divide(self.mass.transpose(0, 2, 1), self.totals[:, None], order="C")
        return np.reshape(divided, (-1, self.mass.shape[1]))

    def entropy_of_mean(self, weights: Floats) -> Floats:
        """The entropy in nats of the draws' weighted mean, `[example]`."""
        return entropy(self._over_draws(self.mass, weights))

    def mean_entropy(self, weights: Floats) -> Floats:
        """The weighted mean of the draws' entropies in nats, `[example]`."""
        limits = np.finfo(self.mass.dtype)
        if self.logs is None:
            # NumPy's logarithm is vectorised, and SciPy's `entr` is not.
            terms = self.mass + limits.tiny
            np.log(terms, out=terms)
        else:
            terms = np.maximum(self.logs, limits.min)
        terms *= self.mass
        weighted = self._over_draws(terms, weights).sum(axis=1)
        return np.asarray(np.log(self.totals) @ weights - weighted)

    def log_likelihood(self, labels: Ints) -> Floats:
        """The log-probability, `[example, draw]`, of each row's label among all `labels`."""
        own = (np.arange(len(self.rows)), slice(None), labels[self.rows])
        with np.errstate(divide="ignore"):
            logs = np.log(self.mass[own]) if self.logs is None else self.logs[own]
        return np.asarray(logs - np.log(self.totals))

    def _over_draws(self, values: Floats, weights: Floats) -> Floats:
        shares = weights.astype(values.dtype) / self.totals
        return np.asarray((shares[:, None] @ values)[:, 0], dtype=np.float64)


def _with_other_label(rows: Ints, values: Floats, form: Form) -> Floats:
    """A binary model's one output, which is for label 1, with that for label 0 before it."""
    if form == "logits":
        return np.concatenate([np.zeros_like(values), values], axis=2)
    least, most = (0, 1) if form == "probabilities" else (-np.inf, 0)
    outside = (values < least) | (values > most)
    _refuse(outside[:, :, 0], rows, f"hold a probability outside 0 to 1. {_HINT}")
    with np.errstate(divide="ignore"):
        other = 1 - values if form == "probabilities" else np.log(-np.expm1(values))
    return np.concatenate([other, values], axis=2)


def _require_distributions(mass: Floats, totals: Floats, rows: Ints) -> None:
    if mass.min() >= 0 and 1 - _SUM_TOLERANCE <= totals.min() <= totals.max() <= 1 + _SUM_TOLERANCE:
        return
    _refuse(np.isnan(totals), rows, "hold NaN or an infinity.")
    _refuse(mass.min(axis=2) < 0, rows, f"hold a negative probability. {_HINT}")
    off = np.abs(totals - 1) > _SUM_TOLERANCE
    total = totals.flat[off.argmax()]
    _refuse(off, rows, f"sum to a probability of {total:.4g}, where 1 is expected. {_HINT}")


def _refuse(faulty: Bools, rows: Ints, fault: str) -> None:
    if faulty.any():
        position, draw = np.argwhere(faulty)[0]
        raise InputError(f"The predictions for example {rows[position]}, draw {draw} {fault}")
