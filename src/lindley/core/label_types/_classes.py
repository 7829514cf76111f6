"""Labels that are one class each."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.class_figures import (
    CLASS_FIGURES,
    MEANS_OF_CLASSES,
    ClassFigures,
    pointwise_means,
)
from lindley.core.entropy import entropy
from lindley.core.errors import InputError
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.label_types._ranking import pointwise_auroc, pointwise_recall_at_1pct_fpr
from lindley.core.label_types._type import AnyBelief, Kept, LabelType, Scored
from lindley.core.marginal import log_marginal
from lindley.core.protocols import Agent, Belief, observe_nested
from lindley.core.set_confidence import SetConfidence

_TIE, _NORMALISED = 1e-9, 1e-3
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_RANKINGS = {"auroc": pointwise_auroc, "recall_at_1pct_fpr": pointwise_recall_at_1pct_fpr}


class ScoredClasses(Scored):
    """Their quality is the accuracy."""

    @property
    def guesses(self) -> Ints:
        return np.asarray(self.predictions.argmax(axis=1))

    @property
    def quality(self) -> Floats:
        if not self.shares_ties:
            return np.asarray(self.guesses == self.labels, np.float64)
        top = self.predictions.max(axis=1, keepdims=True)
        is_best = np.isclose(self.predictions, top, rtol=0, atol=_TIE)
        return np.asarray(is_best[np.arange(len(self)), self.labels] / is_best.sum(axis=1))

    def figures(self, scale: float = 1.0) -> dict[str, Any]:
        return {
            "accuracy": float(self.quality.mean()),
            "confidence": float(np.exp(self.predictions.max(axis=1)).mean()),
            "log_loss": -scale * float(self.log_likelihood.mean(dtype=np.float64)),
            "bayesian_mi": scale * float(self.information.mean()),
            **self.by_class.summary(self.classes),
        }

    def pointwise(self, test_sets: Sequence[slice]) -> dict[str, NDArray[Any]]:
        guesses = self.guesses.astype(np.int32)
        kept = {"correct": guesses == self.labels, "guesses": guesses}
        for name in _RANKINGS if len(self.classes) == 2 else ["auroc"]:
            parts = [_RANKINGS[name](self.predictions[s], self.labels[s]) for s in test_sets]
            kept[name] = np.concatenate(parts)
        return kept

    @property
    def by_class(self) -> ClassFigures:
        return ClassFigures.of(self.labels, self.guesses, len(self.classes))

    @property
    def losses_by_label(self) -> Floats:
        """The means are over the examples of each class."""
        both = (self.log_marginal, self.log_likelihood)
        sums = np.stack([np.bincount(self.labels, each, len(self.classes)) for each in both])
        return np.asarray(-sums / np.maximum(self.by_class.actual, 1))

    def require_proper(self) -> None:
        if not np.allclose(np.exp(self.predictions).sum(axis=1), 1, rtol=0, atol=_NORMALISED):
            raise InputError(
                "The agent's predictive does not sum to 1: it must give natural log-probabilities. "
                "`lindley.check_agent` tests for this."
            )
        if not np.isfinite(self.log_likelihood).all():
            raise InputError(
                "The agent ruled out a label that then occurred, so its loss is infinite. Give "
                "every label some probability, for instance by mixing in the marginal."
            )


class ClassLabels(LabelType):
    """An agent observes a position in the label set, and gives each class a probability."""

    name, plural = "class", "classes"
    is_discrete, is_ordered = True, False
    quality, quality_range, neutral_quality = "accuracy", (0.0, 1.0), 0.5
    figure_names = ("accuracy", "confidence", "log_loss", "bayesian_mi", *CLASS_FIGURES)
    headline = ("accuracy", *MEANS_OF_CLASSES)

    def require_classes(self, what: str) -> None:
        pass

    def require_learner(self, agent: Agent) -> None:
        pass

    def label_set(self, distinct: tuple[str, ...]) -> tuple[str, ...]:
        return distinct

    def decoded(self, positions: Ints, distinct: tuple[str, ...]) -> Ints:
        return positions

    def targets(self, labels: Ints, n_classes: int) -> Floats:
        return np.asarray(labels[:, None] == np.arange(n_classes), np.float32)

    def exported(self, positions: Ints, distinct: tuple[str, ...]) -> NDArray[Any] | None:
        """Text, with a blank for none; or integers, if all labels are."""
        if not distinct:
            return None
        whole = all(
            name.isdecimal() and len(name) < 18 and name == str(int(name)) for name in distinct
        )
        if whole and not (positions == UNLABELLED).any():
            return np.array([int(name) for name in distinct])[positions]
        return np.array([*distinct, ""])[positions]

    def written(self, guesses: Ints, examples: Examples) -> pl.Series:
        return pl.Series(examples.classes).gather(guesses)

    def observe(self, agent: Agent, examples: Examples, rng: np.random.Generator) -> Belief:
        return agent.observe(examples, rng)

    def predict(self, belief: AnyBelief, inputs: NDArray[Any]) -> Floats:
        # A belief may work in float32, and these must sum to 1 in float64.
        return np.asarray(softmax(np.asarray(self._predictive(belief, inputs), np.float64), axis=1))

    def answers(self, predicted: Floats, classes: Sequence[str]) -> NDArray[Any]:
        """Text, unless all classes are integers or booleans."""
        values = np.array(classes, dtype=object)
        if all(map(_WHOLE_NUMBER.fullmatch, classes)):
            values = np.array(list(map(int, classes)))
        elif sorted(name.lower() for name in classes) == ["false", "true"]:
            values = np.array([name.lower() == "true" for name in classes])
        return np.asarray(values[predicted.argmax(axis=1)])

    def columns(
        self, predicted: Floats, classes: Sequence[str], of_sets: SetConfidence
    ) -> list[pl.Series]:
        return [
            pl.Series("predicted", classes).gather(predicted.argmax(axis=1)),
            pl.Series("confidence", predicted.max(axis=1).astype(np.float32)),
        ]

    def _marginal(self, seen: Ints, test: Examples) -> Floats:
        return np.asarray(log_marginal(seen, test.n_classes)[test.labels])

    def entropy(self, labels: Ints) -> float:
        return float(entropy(np.bincount(labels) / len(labels)))

    def uniform_loss(self, n_classes: int) -> float:
        return float(np.log(n_classes))

    def measures(self, kept: Kept, labels: Ints, n_classes: int, unit: float) -> dict[str, Floats]:
        means = np.apply_along_axis(
            lambda guesses: np.stack(pointwise_means(labels, guesses, n_classes)),
            2,
            kept("guesses"),
        )
        ranked = {name: each for name in _RANKINGS if (each := kept(name)) is not None}
        return dict(zip(MEANS_OF_CLASSES, np.moveaxis(means, 2, 0), strict=True)) | ranked

    def pointwise_quality(self, kept: Kept, labels: Ints) -> Floats:
        return np.asarray(kept("correct"), np.float64)

    def score_nested(
        self,
        agent: Agent,
        train: Examples,
        sizes: Sequence[int],
        test: Examples,
        rngs: Sequence[np.random.Generator],
    ) -> Iterator[tuple[Belief, Scored]]:
        fits, rows = observe_nested(agent, train, sizes, test.inputs, rngs), np.arange(len(test))
        for n, (belief, predictive) in zip(sizes, fits, strict=True):
            marginal = self._marginal(train.labels[:n], test)
            yield belief, self._scored(predictive, test, rows, marginal)

    def _predictive(self, belief: Any, inputs: NDArray[Any]) -> Any:
        return belief.log_predictive(inputs)

    def _scored(
        self, predictive: Floats, examples: Examples, rows: Ints, log_marginal: Floats
    ) -> Scored:
        if predictive.shape != (expected := (len(rows), examples.n_classes)):
            raise InputError(
                f"The agent's predictive has shape {predictive.shape}, not {expected}: it must "
                "cover the whole label set. `lindley.check_agent` tests for this."
            )
        labels = examples.labels[rows]
        own = predictive[np.arange(len(rows)), labels]
        return ScoredClasses(rows, labels, predictive, own, log_marginal, examples.classes)

    def _left_out_marginal(self, examples: Examples, seen: Bools, rows: Ints) -> Floats:
        """The Dirichlet marginal of the labels that are `seen` outside each row's group."""
        blocks, labels = examples.blocks, examples.labels
        inside = csr_array((seen.astype(np.float64), (blocks, labels)))
        n_alike = inside.sum(axis=0)[labels[rows]] - inside[blocks[rows], labels[rows]]
        n_outside = seen.sum() - inside.sum(axis=1)[blocks[rows]]
        return np.asarray(np.log((n_alike + 1) / (n_outside + examples.n_classes)))
