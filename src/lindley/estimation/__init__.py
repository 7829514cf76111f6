"""How good a learner is on a pool that is partly labelled, and how good it will become. In nats."""

from lindley.estimation._accuracy import Basis, assess, interval_from_left_out
from lindley.estimation._checked import CheckedPredictions, membership
from lindley.estimation._forecast import FEWEST_TO_FORECAST, Forecast, Point, forecast, reach
from lindley.estimation._origins import rank_sum_z, with_origins_settled
from lindley.estimation._pool import PartlyLabelled, PoolPredictions, most_labels
from lindley.estimation._proportions import Estimates
from lindley.estimation._sharpening import Sharpened, sharpened

__all__ = [
    "FEWEST_TO_FORECAST",
    "Basis",
    "CheckedPredictions",
    "Estimates",
    "Forecast",
    "PartlyLabelled",
    "Point",
    "PoolPredictions",
    "Sharpened",
    "assess",
    "forecast",
    "interval_from_left_out",
    "membership",
    "most_labels",
    "rank_sum_z",
    "reach",
    "sharpened",
    "with_origins_settled",
]
