"""Numbers as they are, and their principal components."""

import math

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.items import ImageFiles, Numbers
from lindley.encoders._encoding import Encode, in_chunks
from lindley.encoders._images import pixels


def raw(items: Numbers | ImageFiles, fit_rows: Ints) -> Encode:
    """Each row flattened. A table's columns, whose units differ, are standardised on `fit_rows`."""
    if isinstance(items, ImageFiles):
        images = pixels(items, fit_rows)
        size = math.prod(images.shape)
        return in_chunks(lambda rows: images.read(rows).reshape(-1, size), size, size)
    values, width = items.values, math.prod(items.values.shape[1:])
    if items.columns is None:
        return in_chunks(lambda rows: values[rows].reshape(-1, width), width, width)
    fitted = values[fit_rows].astype(np.float64, copy=False)
    mean = fitted.mean(axis=0)
    # A constant column has a deviation of rounding noise, or of 0, and must not be divided by it.
    scale = np.where(np.ptp(fitted, axis=0) > 0, fitted.std(axis=0), np.inf)
    return in_chunks(lambda rows: (values[rows] - mean) / scale, width, width)


def pca(encode: Encode, fit_rows: Ints, width: int) -> Encode:
    """The vectors of `encode` along their first `width` principal axes over `fit_rows`."""
    from sklearn.decomposition import PCA  # Slow to import, and most runs do without.

    fitted = encode(fit_rows)
    if width > min(fitted.shape) or len(fitted) < 2:
        raise InputError(
            f"pca:{width} asks for more components than there are: the training data have "
            f"{len(fitted):,} rows of {fitted.shape[1]:,} features. Ask for fewer."
        )
    # Centred here, since a covariance in float32 would lose small spreads around large means.
    mean = fitted.mean(axis=0, dtype=np.float64)
    fitted -= mean
    with np.errstate(invalid="ignore"):  # Constant data have no shares of variance.
        axes: Floats = PCA(width, copy=False, random_state=0).fit(fitted).components_.T
    return in_chunks(lambda rows: (encode(rows) - mean) @ axes, width, len(mean))
