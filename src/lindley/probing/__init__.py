"""Learning curves of Bayesian mutual information, and what follows from them. All in nats."""

from lindley.probing._comparison import Crossing, Lead, crossings, leads
from lindley.probing._control import control_labels, join_inputs
from lindley.probing._curve import Curve, learning_curve
from lindley.probing._intervals import Estimate, mean_of_repeats, mean_on_test
from lindley.probing._lengths import sample_complexity, surplus_description_length, turns_positive
from lindley.probing._pimentel2021 import (
    pareto_envelope,
    pimentel2021_curve,
    pimentel2021_sizes,
    smoothed_curve,
)
from lindley.probing._subsets import Order, choose_sizes, ordering

__all__ = [
    "Crossing",
    "Curve",
    "Estimate",
    "Lead",
    "Order",
    "choose_sizes",
    "control_labels",
    "crossings",
    "join_inputs",
    "leads",
    "learning_curve",
    "mean_of_repeats",
    "mean_on_test",
    "ordering",
    "pareto_envelope",
    "pimentel2021_curve",
    "pimentel2021_sizes",
    "sample_complexity",
    "smoothed_curve",
    "surplus_description_length",
    "turns_positive",
]
