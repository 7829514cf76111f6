"""`raw`: numbers and pixels as they are."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.items import ImageFiles, Items, Numbers
from lindley.core.values import plain
from lindley.encoders._built_in import BuiltIn
from lindley.encoders._encoding import Encoding, Transform, in_chunks
from lindley.encoders._images import Pixels


class Raw(BuiltIn):
    """Each row flattened. A table's columns, whose units differ, are standardised."""

    form = "raw"
    reads = ("numbers", "images")

    def fit(self, items: Numbers | ImageFiles, rows: Ints) -> Transform:
        """The images' size, or the columns' means and deviations."""
        if isinstance(items, ImageFiles):
            return FlatPixels(Pixels.fit(items, rows))
        if items.columns is None:
            return Flat()
        fitted = items.values[rows].astype(np.float64, copy=False)
        # A constant column's deviation is rounding noise, or 0, so it must not be divided by it.
        scale = np.where(np.ptp(fitted, axis=0) > 0, fitted.std(axis=0), np.inf)
        return Flat(fitted.mean(axis=0), scale)

    def provenance(self, items: Items) -> dict[str, Any]:
        """The fitted steps."""
        if isinstance(items, Numbers):
            return {"fitted": ["mean and deviation of columns"] if items.columns else []}
        return {"fitted": ["image size"]}


@plain("raw.numbers")
@dataclass(frozen=True, eq=False)
class Flat:
    """`(row - centre) / scale`, as far as those are given."""

    centre: Floats | None = None
    scale: Floats | None = None

    def __call__(self, items: Numbers, rows: Ints, /) -> Encoding:
        """The flat rows."""
        width = math.prod(items.values.shape[1:])

        def encode(chunk: Ints) -> Floats:
            flat = items.values[chunk].reshape(-1, width)
            flat = flat if self.centre is None else flat - self.centre
            return flat if self.scale is None else flat / self.scale

        return in_chunks(encode, rows, width, width)


@plain("raw.pixels")
@dataclass(frozen=True, eq=False)
class FlatPixels:
    """The pixels of image files."""

    pixels: Pixels

    def __call__(self, items: ImageFiles, rows: Ints, /) -> Encoding:
        """The flat rows."""
        size = math.prod(self.pixels.shape)
        return in_chunks(
            lambda chunk: self.pixels.read(items, chunk).reshape(-1, size), rows, size, size
        )
