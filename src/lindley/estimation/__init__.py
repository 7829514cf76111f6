"""How good a learner is on a pool that is partly labelled, and how good it will become. In nats."""

from lindley.estimation._accuracy import assess
from lindley.estimation._calibration import headroom
from lindley.estimation._checked import CheckedPredictions
from lindley.estimation._forecast import FEWEST_TO_FORECAST, REACH, Forecast, Point, forecast
from lindley.estimation._picks import are_picked
from lindley.estimation._pool import PartlyLabelled, PoolPredictions, judged
from lindley.estimation._proportions import Estimates
from lindley.estimation._sharpening import Sharpened

__all__ = [
    "FEWEST_TO_FORECAST",
    "REACH",
    "CheckedPredictions",
    "Estimates",
    "Forecast",
    "PartlyLabelled",
    "Point",
    "PoolPredictions",
    "Sharpened",
    "are_picked",
    "assess",
    "forecast",
    "headroom",
    "judged",
]
