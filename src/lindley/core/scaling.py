"""The label-free scaling that makes one prior fit inputs of any size and unit."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import IN_CACHE, Bools, Floats, require_finite, row_chunks
from lindley.core.errors import InputError
from lindley.core.seeds import stream
from lindley.core.values import plain
from lindley.core.winsorising import TAIL, Winsoriser

# An embedding's ordinary columns differ in width by less than this, and so keep their geometry.
_SPREAD_RATIO = 2.0
# A Gaussian column spans about so many deviations.
_DEVIATIONS_IN_RANGE = 8.0
# So many rows give a column's spread to within a percent.
_SAMPLE = 16_384


@plain("scaling")
@dataclass(frozen=True, eq=False)
class Scaling:
    """Centres rows and brings their mean squared norm to 1.

    A feature more than twice as wide or as narrow as the median feature is first brought to that
    limit. Embeddings keep their geometry, while neither a column in large units nor one of a
    transformer's outlier dimensions can drown the rest.
    """

    centre: Floats
    factor: Floats

    @classmethod
    def identity(cls, width: int) -> Self:
        """The scaling that only checks rows, and makes them float32."""
        return cls(np.zeros(width), np.ones(width))

    @classmethod
    def fit(cls, inputs: NDArray[Any], is_indicator: Bools | bool = False) -> Self:
        """The scaling for `inputs`, `[example, feature]`; an indicator is as wide as its step."""
        _check_shape(inputs)
        require_finite(inputs)
        if len(inputs) == 0:
            return cls.identity(inputs.shape[1])
        centre = inputs.mean(axis=0, dtype=np.float64)
        variance = np.zeros_like(centre)
        for rows in row_chunks(*inputs.shape):
            variance += np.square(inputs[rows] - centre).sum(axis=0) / len(inputs)
        extent = inputs.max(axis=0).astype(np.float64) - inputs.min(axis=0)
        if not (varies := extent > 0).any():
            return cls(centre, np.zeros_like(centre))

        # The range keeps a feature that is almost always zero from being blown up.
        spread = np.maximum(np.sqrt(variance), extent / _DEVIATIONS_IN_RANGE)
        spread = np.where(is_indicator, extent, spread)[varies]
        typical = np.median(spread)
        factor = np.zeros_like(centre)
        factor[varies] = spread.clip(typical / _SPREAD_RATIO, typical * _SPREAD_RATIO) / spread
        return cls(centre, factor / np.sqrt(variance @ factor**2))

    def __call__(self, inputs: NDArray[Any]) -> Floats:
        """Scaled float32 rows."""
        _check_width(inputs, len(self.centre))
        scaled = np.empty(inputs.shape, dtype=np.float32)
        for rows in row_chunks(*inputs.shape):
            scaled[rows] = (inputs[rows] - self.centre) * self.factor
        require_finite(scaled)
        return scaled


@plain("scaling.robust")
@dataclass(frozen=True, eq=False)
class RobustScaling:
    """A `Scaling` of winsorised rows, which outlying cells and junk rows do not move."""

    fences: Winsoriser  # Model files store it under this name.
    inner: Scaling

    @classmethod
    def fit(cls, inputs: NDArray[Any]) -> Self:
        """The scaling for `inputs`, `[example, feature]`."""
        _check_shape(inputs)
        require_finite(inputs)
        if len(inputs) == 0:
            return cls(Winsoriser(*np.zeros((2, inputs.shape[1]))), Scaling.fit(inputs))
        sample = inputs[np.sort(stream(0, "scaling").permutation(len(inputs))[:_SAMPLE])]
        sample = sample.astype(np.result_type(sample, np.float32), copy=False)
        limits, chunks = Winsoriser.fit(sample), list(row_chunks(*sample.shape))
        n_beyond = np.concatenate([(limits(sample[at]) != sample[at]).sum(axis=1) for at in chunks])
        if n_beyond.any():
            # Junk rows show in the dense columns, but would be the bulk of the sparse ones.
            sample = sample[n_beyond <= np.quantile(n_beyond, 1 - TAIL, method="lower")]
            limits = Winsoriser.fit(sample)
            for rows in row_chunks(*sample.shape):
                sample[rows] = limits(sample[rows])
        # Were one-hot columns as wide as their deviation, a table's numbers would shrink to that.
        is_indicator = ((sample == sample.min(axis=0)) | (sample == sample.max(axis=0))).all(axis=0)
        return cls(limits, Scaling.fit(sample, is_indicator))

    def rounded(self) -> Self:
        """Nearly the same scaling, whose limits give away no cell of the data."""
        return type(self)(self.fences.rounded(), self.inner)

    def __call__(self, inputs: NDArray[Any]) -> Floats:
        """Scaled float32 rows."""
        _check_width(inputs, len(self.inner.centre))
        require_finite(inputs)
        scaled = np.empty(inputs.shape, dtype=np.float32)
        for rows in row_chunks(len(inputs), IN_CACHE * inputs.shape[1]):
            scaled[rows] = (self.fences(inputs[rows]) - self.inner.centre) * self.inner.factor
        return scaled


def _check_width(inputs: NDArray[Any], width: int) -> None:
    _check_shape(inputs)
    if inputs.shape[1] != width:
        raise InputError(
            f"The inputs have {inputs.shape[1]} features, but the agent learnt from {width}. "
            "Use the same representation for both."
        )


def _check_shape(inputs: NDArray[Any]) -> None:
    if inputs.ndim != 2 or inputs.shape[1] == 0 or inputs.dtype.kind not in "biuf":
        raise InputError(
            f"The inputs have shape {inputs.shape} and type {inputs.dtype}; "
            "expected numbers as [example, feature]."
        )
