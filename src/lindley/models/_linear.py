"""A linear probe's weights, carried back through the linear steps of its representation."""

from typing import NamedTuple

from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.protocols import Affine
from lindley.datasets import Layout
from lindley.encoders import Projection, Rescaling, Transform


class LinearForm(NamedTuple):
    """Logits as `x @ weights.T + bias`, and the names of the features of x, if it has any."""

    weights: Floats
    bias: Floats
    names: tuple[str, ...] | None


class NoWeightsError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr` and a notebook's completion do not fail on it."""


def linear_form(schema: Layout, transform: Transform, belief: object, agent: str) -> LinearForm:
    """The logits of `belief`, as a function of the features before any scaling or PCA."""
    found = belief.coefficients() if isinstance(belief, Affine) else None
    if found is None:
        raise NoWeightsError(
            f"The agent {agent} is not linear, so it has no weights. Fit with linear."
        )
    weights, bias = found
    # The terms behind `tfidf` are not linear in the text, so PCA of those stays as it is.
    if isinstance(transform, Projection) and schema.kind not in ("words", "texts", "spans"):
        weights = transform.axes @ weights
        bias, transform = bias - transform.mean @ weights, transform.base
    if isinstance(transform, Rescaling):
        if transform.scale is not None:
            weights = weights / transform.scale[:, None]
        if transform.centre is not None:
            bias = bias - transform.centre @ weights
        names = getattr(transform, "feature_names", None) or [each.name for each in schema.fields]
        return LinearForm(weights.T, bias, tuple(names) if len(names) == len(weights) else None)
    return LinearForm(weights.T, bias, None)
