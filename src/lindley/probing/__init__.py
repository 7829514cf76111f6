"""Learning curves of Bayesian mutual information, and what follows from them. All in nats."""

from lindley.probing._comparison import crossings as crossings
from lindley.probing._comparison import labels_to_match as labels_to_match
from lindley.probing._comparison import leads as leads
from lindley.probing._control import control_labels as control_labels
from lindley.probing._control import join_inputs as join_inputs
from lindley.probing._curve import Arrays as Arrays
from lindley.probing._curve import Curve, learning_curve
from lindley.probing._curve import curve_on_test_sets as curve_on_test_sets
from lindley.probing._entities import are_entity_tags as are_entity_tags
from lindley.probing._entities import pointwise_entity_f1 as pointwise_entity_f1
from lindley.probing._erasure import Erasure as Erasure
from lindley.probing._erasure import fit_erasures as fit_erasures
from lindley.probing._intervals import Estimate, mean_of_repeats, mean_on_test
from lindley.probing._intervals import Results as Results
from lindley.probing._intervals import allowing_for_rare_labels as allowing_for_rare_labels
from lindley.probing._intervals import mean_beyond_controls as mean_beyond_controls
from lindley.probing._intervals import mean_on_new_data as mean_on_new_data
from lindley.probing._lengths import sample_complexity, surplus_description_length, turns_positive
from lindley.probing._pimentel2021 import pareto_envelope, smoothed_curve
from lindley.probing._pimentel2021 import pimentel2021_curve as pimentel2021_curve
from lindley.probing._pimentel2021 import pimentel2021_sizes as pimentel2021_sizes
from lindley.probing._subsets import Order as Order
from lindley.probing._subsets import choose_sizes as choose_sizes
from lindley.probing._subsets import ordering as ordering
from lindley.probing._subsets import random_half as random_half

__all__ = [
    "Curve",
    "Estimate",
    "learning_curve",
    "mean_of_repeats",
    "mean_on_test",
    "pareto_envelope",
    "sample_complexity",
    "smoothed_curve",
    "surplus_description_length",
    "turns_positive",
]
