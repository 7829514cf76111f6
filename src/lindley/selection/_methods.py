"""The methods by name, and those among them that need nothing but predictions."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from lindley.core.errors import InputError, unknown_name
from lindley.selection._bald import bald, batchbald, epig, powerbald, predictive_entropy
from lindley.selection._csd import batchcsd, csd
from lindley.selection._pool import at_most
from lindley.selection._predictions import Predictions, PredictionsLike, as_predictions
from lindley.selection._ranking import Picks, affordable, best_first

LABEL_AWARE = ("csd", "batchcsd", "lift")
"""The methods that read every label in the pool."""

METHODS = ("uniform", "entropy", "bald", "powerbald", "batchbald", "epig", "variance", *LABEL_AWARE)
"""Every method."""

FEATURE_METHODS = ("variance", "lift")

_EPIG_TARGETS = 256


def rank(
    predictions: PredictionsLike,
    *,
    method: str,
    budget: int | None,
    rng: np.random.Generator,
    labels: ArrayLike | None = None,
    on_pick: Callable[[], object] | None = None,
) -> Picks:
    """The best `budget` examples by any method that needs no agent; all, if `budget` is None.

    `csd` and `batchcsd` need `labels`. For `epig`, 256 random examples are the targets. The two
    batch methods, which search for each pick in turn, call `on_pick` after it.
    """
    if method in FEATURE_METHODS:
        raise InputError(
            f"{method} works on the examples' features, not on predictions; run it with "
            f"`{'coreset' if method in LABEL_AWARE else 'select'}`."
        )
    if method not in METHODS:
        raise unknown_name("method", method, [m for m in METHODS if m not in FEATURE_METHODS])
    predictions = as_predictions(predictions)
    budget = affordable(budget, predictions.n_examples)
    if method == "batchbald":
        return batchbald(predictions, budget, rng, on_pick=on_pick)
    if method == "powerbald":
        return powerbald(predictions, budget, rng)
    if method in LABEL_AWARE:
        if labels is None:
            raise InputError(f"{method} scores known labels, and none came; give --labels.")
        if method == "batchcsd":
            return batchcsd(predictions, labels, budget, rng, on_pick=on_pick)
        scores = csd(predictions, labels)
    elif method == "epig":
        targets = predictions.probabilities(
            at_most(_EPIG_TARGETS, np.arange(predictions.n_examples), rng)
        )
        scores = epig(predictions, Predictions(targets))
    elif method == "uniform":
        scores = np.full(predictions.n_examples, np.nan)
    else:
        scores = bald(predictions) if method == "bald" else predictive_entropy(predictions)
    rows = best_first(scores, rng)[:budget]
    return Picks(rows, scores[rows])
