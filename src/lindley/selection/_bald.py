"""Scores that need no labels: what a label is expected to tell. All are in nats."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.entropy import entropy
from lindley.core.errors import InputError
from lindley.selection._block import Block
from lindley.selection._outcomes import Outcomes
from lindley.selection._predictions import Predictions, PredictionsLike, as_predictions
from lindley.selection._ranking import (
    Picks,
    best_first,
    denoised,
    notice_agreement,
    notice_saturation,
    within_pool,
)

# float32 errs by about a millionth of a nat, which would show in scores below this.
_FLOAT32_FROM = 1e-3
_EXHAUSTED = 1e-6
_LAZY_BLOCK = 32
# Among more than so many outcomes, a few of them first narrow the search to a shortlist of rows.
_MANY_OUTCOMES, _FEW_OUTCOMES, _SHORTLIST = 1024, 256, 256


def predictive_entropy(predictions: PredictionsLike) -> Floats:
    """The entropy of each example's label under the mean of the draws, `[example]`."""
    predictions = as_predictions(predictions)
    return denoised(predictions.each(lambda block: block.entropy_of_mean(predictions.weights)))


def bald(predictions: PredictionsLike) -> Floats:
    """I[Ω; Y]: what each example's label is expected to tell about the draws, `[example]`.

    An array of float32 is scored in float32, and again in float64 where the score is below 0.001.
    """
    predictions = as_predictions(predictions)
    weights = predictions.weights

    def information(block: Block) -> Floats:
        return block.entropy_of_mean(weights) - block.mean_entropy(weights)

    scores = denoised(predictions.each(information, float32_from=_FLOAT32_FROM))
    notice_agreement(scores)
    notice_saturation(entropy(weights) - scores, weights)
    return scores


def epig(predictions: PredictionsLike, targets: PredictionsLike | None = None) -> Floats:
    """What each label is expected to tell about a target's, `[example]` (Bickford Smith 2023).

    Args:
        predictions: For the examples to score.
        targets: The same draws' predictions for the inputs that matter; by default the examples
            themselves. Time grows with examples × targets, so a few hundred are usual.
    """
    predictions = as_predictions(predictions)
    targets = predictions if targets is None else as_predictions(targets)
    if targets.n_draws != predictions.n_draws:
        raise InputError(
            f"The targets have {targets.n_draws} draws and the examples {predictions.n_draws}; "
            "predict both with the same draws."
        )
    weights = predictions.weights
    scores: Floats = np.zeros(predictions.n_examples)
    for rows in row_chunks(targets.n_examples, targets.n_draws * targets.n_classes):
        joint = targets.each(Block.by_label, np.arange(rows.start, rows.stop)) * weights
        joint = joint[joint.any(axis=1)]
        mass = joint.sum(axis=1)
        outcomes = Outcomes(mass / targets.n_examples, joint / mass[:, None])
        scores += predictions.each(partial(_shared_with_label, outcomes, weights))
    scores = denoised(scores)
    notice_agreement(scores)
    return scores


def powerbald(predictions: PredictionsLike, budget: int | None, rng: np.random.Generator) -> Picks:
    """Examples drawn in proportion to BALD, without replacement, and the BALD of each."""
    scores = bald(predictions)
    with np.errstate(divide="ignore"):
        perturbed = np.log(scores) + rng.gumbel(size=len(scores))
    rows = best_first(perturbed, rng)[: within_pool(budget, len(scores))]
    return Picks(rows, scores[rows])


def batchbald(
    predictions: PredictionsLike,
    budget: int | None,
    rng: np.random.Generator,
    *,
    samples: int = 10_000,
    on_pick: Callable[[], object] | None = None,
) -> Picks:
    """The greedy batch for I[Ω; Y₁, …, Yₙ] (Kirsch & Gal 2021, eq. 42-43).

    The scores are what each pick adds. They are exact while the earlier picks' labels have at
    most `samples` joint outcomes, and estimated from that many afterwards. Beyond 1,024 outcomes,
    a rough estimate first narrows the search to 256 examples. Once nothing is left to learn about
    the draws, the remaining picks follow their own BALD, and add 0. `on_pick` is called after
    each pick before that.
    """
    if samples < 1:
        raise InputError(f"The number of samples is {samples}; give a whole number from 1 up.")
    predictions = as_predictions(predictions)
    budget = within_pool(budget, predictions.n_examples)
    bounds = bald(predictions)
    left = best_first(bounds, rng)
    outcomes = Outcomes.before_any_label(predictions.weights)
    rows: list[int] = []
    scores = np.zeros(budget)
    while len(rows) < budget and outcomes.draw_entropy() > _EXHAUSTED:
        shortlist = _shortlist(predictions, outcomes, left, rng)
        row = _lazy_best(predictions, outcomes, shortlist, bounds)
        if bounds[row] <= 0:
            break
        scores[len(rows)] = bounds[row]
        rows.append(row)
        left = left[left != row]
        outcomes = outcomes.branched(predictions.probabilities(np.array([row]))[0], samples, rng)
        if on_pick is not None:
            on_pick()
    notice_saturation(outcomes.draw_entropy(), predictions.weights)
    return Picks(np.array([*rows, *left[: budget - len(rows)]]), scores)


def _shared_with_label(outcomes: Outcomes, weights: Floats, block: Block) -> Floats:
    """These outcomes' part in the information between a target's label and each example's."""
    return np.asarray(
        outcomes.mass.sum() * block.entropy_of_mean(weights) - outcomes.label_entropy(block)
    )


def _shortlist(
    predictions: Predictions, outcomes: Outcomes, rows: Ints, rng: np.random.Generator
) -> Ints:
    """Those of `rows` that a few of many outcomes show to be worth a closer look."""
    if len(outcomes) <= _MANY_OUTCOMES or len(rows) <= _SHORTLIST:
        return rows
    few = outcomes.sample(_FEW_OUTCOMES, rng)
    rough = predictions.each(few.information, rows, float32_from=-np.inf)
    return rows[np.argsort(-rough, kind="stable")[:_SHORTLIST]]


def _lazy_best(predictions: Predictions, outcomes: Outcomes, rows: Ints, bounds: Floats) -> int:
    """The row that adds most, with `bounds` tightened on the way.

    BatchBALD is submodular: what a row would have added earlier bounds what it adds now.
    """
    rows = rows[np.argsort(-bounds[rows], kind="stable")]
    done = 0
    while done < len(rows) and (done == 0 or bounds[rows[:done]].max() < bounds[rows[done]]):
        block = rows[done : done + max(_LAZY_BLOCK, done // 2)]
        nats = predictions.each(outcomes.information, block, float32_from=_FLOAT32_FROM)
        bounds[block] = denoised(nats)
        done += len(block)
    return int(rows[bounds[rows[:done]].argmax()])
