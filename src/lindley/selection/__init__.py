"""Which examples to label or to keep. Scores are in nats.

`pick` runs any method with an agent. The other functions need only a model's predictions,
`[example, draw, label]`.
"""

from lindley.selection._bald import bald, batchbald, epig, powerbald, predictive_entropy
from lindley.selection._cleaning import ENSEMBLE_SIZE as ENSEMBLE_SIZE
from lindley.selection._cleaning import Suspects, suspects
from lindley.selection._csd import batchcsd, csd, information_gain
from lindley.selection._find import find as find
from lindley.selection._live import LivePicker as LivePicker
from lindley.selection._methods import LABEL_AWARE, METHODS, rank
from lindley.selection._methods import Method as Method
from lindley.selection._methods import method_named as method_named
from lindley.selection._pick import pick
from lindley.selection._predictions import Form as Form
from lindley.selection._predictions import Predictions
from lindley.selection._ranking import Picks
from lindley.selection._ranking import check_budget as check_budget

__all__ = [
    "LABEL_AWARE",
    "METHODS",
    "Picks",
    "Predictions",
    "Suspects",
    "bald",
    "batchbald",
    "batchcsd",
    "csd",
    "epig",
    "information_gain",
    "pick",
    "powerbald",
    "predictive_entropy",
    "rank",
    "suspects",
]
