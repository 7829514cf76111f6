"""The methods by name: what each needs, reads and costs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lindley.core.arrays import Floats
from lindley.core.errors import InputError, unknown_name
from lindley.core.label_types import CLASSES, LabelType
from lindley.core.protocols import Agent, Featured
from lindley.selection._bald import bald, batchbald, epig, powerbald, predictive_entropy
from lindley.selection._csd import batchcsd, csd
from lindley.selection._lift import lift
from lindley.selection._lift_squares import lift_squares
from lindley.selection._pool import PickStream, Pool, at_most
from lindley.selection._predictions import Predictions, PredictionsLike, as_predictions
from lindley.selection._ranking import Picks, best_first, within_pool
from lindley.selection._variance import variance

_EPIG_TARGETS = 256


class _Request(NamedTuple):
    predictions: Predictions
    labels: ArrayLike
    budget: int
    rng: np.random.Generator
    on_pick: Callable[[], object] | None

    def best(self, scores: Floats) -> Picks:
        rows = best_first(scores, self.rng)[: self.budget]
        return Picks(rows, scores[rows])


@dataclass(frozen=True, kw_only=True)
class Method:
    """One way to pick rows. It has either `ranks` or `searches`.

    Attributes:
        name: What users call it.
        ranks: Gives the best rows from a model's predictions.
        searches: Gives rows one by one, from a regression on the agent's features.
        needs_agent: False if its picks are the same for any learner.
        needs_two_classes: Whether it cannot start from fewer.
        takes_any_labels: Whether it works for numbers and tags too.
        needs_draws: Whether the predictions must be draws, rather than their mean.
        reads_labels: Whether it reads the label of every row that it considers.
        is_joint: Whether each pick of a batch is searched for, given the earlier ones.
        refit_every: After how many picks the agent is fitted again; by default never.
    """

    name: str
    ranks: Callable[[_Request], Picks] | None = None
    searches: Callable[[Featured, Pool, np.random.Generator], PickStream] | None = None
    needs_agent: bool = True
    needs_two_classes: bool = True
    takes_any_labels: bool = False
    needs_draws: bool = True
    reads_labels: bool = False
    is_joint: bool = False
    refit_every: int | None = None

    def require(self, label_type: LabelType, agent: Agent) -> None:
        """Refuse labels of a type that this method, or `agent`, does not work for."""
        if label_type is not CLASSES and not self.takes_any_labels:
            others = ", ".join(each.name for each in _ALL if each.takes_any_labels)
            raise InputError(
                f"{self.name} needs classes, and these labels are {label_type.plural}. "
                f"Choose from: {others}."
            )
        label_type.require_learner(agent)


def _epig(asked: _Request) -> Picks:
    predictions = asked.predictions
    targets = at_most(_EPIG_TARGETS, np.arange(predictions.n_examples), asked.rng)
    return asked.best(epig(predictions, Predictions(predictions.probabilities(targets))))


def _lift(agent: Featured, pool: Pool, rng: np.random.Generator) -> PickStream:
    return (lift if pool.label_type is CLASSES else lift_squares)(agent, pool, rng)


_ALL = (
    Method(
        name="uniform",
        ranks=lambda asked: asked.best(np.full(asked.predictions.n_examples, np.nan)),
        needs_agent=False,
        needs_two_classes=False,
        takes_any_labels=True,
        needs_draws=False,
    ),
    Method(
        name="entropy",
        ranks=lambda asked: asked.best(predictive_entropy(asked.predictions)),
        needs_draws=False,
    ),
    Method(name="bald", ranks=lambda asked: asked.best(bald(asked.predictions))),
    Method(
        name="powerbald", ranks=lambda asked: powerbald(asked.predictions, asked.budget, asked.rng)
    ),
    Method(
        name="batchbald",
        ranks=lambda asked: batchbald(
            asked.predictions, asked.budget, asked.rng, on_pick=asked.on_pick
        ),
        is_joint=True,
    ),
    Method(name="epig", ranks=_epig),
    Method(
        name="variance",
        searches=variance,
        needs_two_classes=False,
        takes_any_labels=True,
        needs_draws=False,
    ),
    # These two refit as often as in Kirsch & Gal 2021.
    Method(
        name="csd",
        ranks=lambda asked: asked.best(csd(asked.predictions, asked.labels)),
        reads_labels=True,
        refit_every=1,
    ),
    Method(
        name="batchcsd",
        ranks=lambda asked: batchcsd(
            asked.predictions, asked.labels, asked.budget, asked.rng, on_pick=asked.on_pick
        ),
        reads_labels=True,
        is_joint=True,
        refit_every=5,
    ),
    Method(
        name="lift",
        searches=_lift,
        takes_any_labels=True,
        needs_draws=False,
        reads_labels=True,
        refit_every=10,
    ),
)

METHODS = tuple(method.name for method in _ALL)
"""Every method."""

LABEL_AWARE = tuple(method.name for method in _ALL if method.reads_labels)
"""The methods that read every label in the pool."""


def method_named(name: str) -> Method:
    """The record of one of `METHODS`."""
    if name not in METHODS:
        raise unknown_name("method", name, METHODS)
    return _ALL[METHODS.index(name)]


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
    if method not in METHODS:
        raise unknown_name("method", method, [each.name for each in _ALL if each.ranks])
    record = method_named(method)
    if record.ranks is None:
        raise InputError(
            f"{method} works on the examples' features, not on predictions; run it with "
            f"`{'coreset' if record.reads_labels else 'select'}`."
        )
    predictions = as_predictions(predictions)
    budget = within_pool(budget, predictions.n_examples)
    if record.reads_labels and labels is None:
        raise InputError(f"{method} scores known labels, and none came; give --labels.")
    return record.ranks(
        _Request(predictions, () if labels is None else labels, budget, rng, on_pick)
    )
