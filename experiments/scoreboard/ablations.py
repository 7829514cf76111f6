"""`gp` with one part taken out, or with the pool put in.

The experts are fitted once for each size. Only the calibration is learnt again without a part.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np

import lindley
from lindley.agents.gp._calibrated import one_hot_labels
from lindley.agents.gp._calibration import calibrate
from lindley.agents.gp._exact import ExactScorer
from lindley.agents.gp._panel import FittedPanel, fit_panels
from lindley.agents.gp._predictor import Predictor
from lindley.core.marginal import log_marginal
from lindley.core.seeds import stream

_EXPERTS = {
    "AffineScorer": "no linear process",
    "ExactScorer": "no wide process",
    "CellScorer": "no narrow process",
    "TreeScorer": "no trees",
    "LookupScorer": "no look-up",
}
_CORRECTIONS = {
    "no logarithmic votes": ("_votes", lambda scores, *_, **__: np.concatenate([scores, scores])),
    "no confusion": ("_confusion", lambda *_: None),
    "no test of the inputs": ("_support_for_inputs", lambda *_: np.inf),
}
ABLATIONS = (*_EXPERTS.values(), *_CORRECTIONS, "no winsorising", "with the pool")
# These two need fits of their own, and matter where labels are few.
_MOST_REFITTED = 500


def ablated(
    train: lindley.Examples, n: int, inputs: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """The log-probabilities of `inputs` after n labels, for the `whole` agent and each ablation."""
    rng, examples = stream(0, "fit"), train[:n]
    agent = lindley.GP().adapt(train.inputs, stream(0, "adapt"))
    (view, experts), one_hot = agent._experts_for(n), one_hot_labels(examples)
    [fitted] = fit_panels(experts, view(examples.inputs), one_hot, examples.blocks, [n])
    points, names = view(inputs), np.array(list(_ablation_of_each_regression(fitted)))
    scores, marginal = fitted.panel(points), log_marginal(examples.labels, examples.n_classes)

    def without(name: str) -> np.ndarray:
        kept = names != name
        seen, new = (replace(each, scores=each.scores[kept]) for each in (fitted.seen, fitted.new))
        rest = replace(fitted, shares=fitted.shares[kept], seen=seen, new=new)
        calibrated = partial(calibrate, one_hot=one_hot, shares=rest.shares, affine=False)
        predictor = Predictor.fit(rest, calibrated)
        return predictor.log_predictive(scores[kept], points.hashes, marginal)

    yield "whole", (whole := without(""))
    yield from ((name, without(name) if name in names else whole) for name in _EXPERTS.values())
    for name, (function, change) in _CORRECTIONS.items():
        with mock.patch(f"lindley.agents.gp._calibration.{function}", change):
            predicted = without("")
        yield name, predicted
    if n <= _MOST_REFITTED:
        pooled = agent.with_pool(train.inputs, rng)
        yield "with the pool", pooled.observe(examples, rng).log_predictive(inputs)
        with mock.patch("lindley.core.winsorising._MARGIN", 1e30):
            as_they_are = lindley.GP().adapt(train.inputs, stream(0, "adapt"))
            predicted = as_they_are.observe(examples, rng).log_predictive(inputs)
        yield "no winsorising", predicted


def _ablation_of_each_regression(fitted: FittedPanel) -> Iterator[str]:
    for scorer in fitted.panel.scorers:
        if isinstance(scorer, ExactScorer) and len(scorer.kernels) == 2:
            yield "no narrow process"
        yield _EXPERTS[type(scorer).__name__]
