"""Labels that are sets of tags. Each tag is predicted by itself, so their bits add up."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.class_figures import ClassFigures
from lindley.core.entropy import entropy
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.label_types._type import AnyBelief, Kept, LabelType, Scored
from lindley.core.protocols import Agent, TagBelief, tagging
from lindley.core.set_confidence import SetConfidence
from lindley.core.tags import (
    left_out_log_odds,
    log_likelihoods,
    marginal_log_odds,
    tag_list,
    tags_in,
)


@dataclass(frozen=True, eq=False)
class ScoredTags(Scored):
    """Their quality is the micro-F1.

    Attributes:
        information_by_tag: `[example, tag]`, the parts of the pointwise Bayesian MI.
    """

    information_by_tag: Floats = field(kw_only=True)

    @property
    def guesses(self) -> Bools:
        return np.asarray(self.predictions > 0)

    @property
    def quality(self) -> Floats:
        return self._pointwise_f1(slice(None))[0]

    def figures(self, scale: float = 1.0) -> dict[str, Any]:
        micro, macro = self._pointwise_f1(slice(None))
        return {
            "micro_f1": float(micro.mean()),
            "macro_f1": float(macro.mean()),
            "accuracy": float(self._are_right.mean()),
            "log_loss": -scale * float(self.log_likelihood.mean()),
            "bayesian_mi": scale * float(self.information.mean()),
        }

    def pointwise(self, test_sets: Sequence[slice]) -> dict[str, NDArray[Any]]:
        micro, macro = np.hstack([self._pointwise_f1(each) for each in test_sets])
        return {"correct": self._are_right, "micro_f1": micro, "macro_f1": macro}

    @property
    def by_class(self) -> ClassFigures:
        counted = self.labels, self.guesses, self.labels & self.guesses
        return ClassFigures(*(each.sum(axis=0, dtype=np.float64) for each in counted))

    @property
    def losses_by_label(self) -> Floats:
        """The means are over all examples, so the tags add up to the whole."""
        own = log_likelihoods(self.predictions, self.labels).mean(axis=0, dtype=np.float64)
        return np.asarray(-np.stack([own - self.information_by_tag.mean(axis=0), own]))

    @property
    def _are_right(self) -> Bools:
        return np.asarray((self.guesses == self.labels).all(axis=1))

    def _pointwise_f1(self, rows: slice) -> tuple[Floats, Floats]:
        """Values whose means are the micro- and the macro-F1, and whose spread gives an interval.

        That is the delta method. A tag that is neither present nor guessed is left out.
        """
        labels, guesses = self.labels[rows], self.guesses[rows]
        hits, counts = 2.0 * (labels & guesses), np.add(labels, guesses, dtype=np.float64)
        if not (occurs := counts.any(axis=0)).any():
            return np.zeros(len(labels)), np.zeros(len(labels))

        def f1(hits: Floats, counts: Floats) -> Floats:
            ratio = hits.sum(axis=0) / counts.sum(axis=0)
            return np.asarray(ratio + (hits - ratio * counts) / counts.mean(axis=0))

        by_tag = f1(hits[:, occurs], counts[:, occurs])
        return f1(hits.sum(axis=1), counts.sum(axis=1)), by_tag.mean(axis=1)


class TagLabels(LabelType):
    """A label's text is a JSON list. An agent observes a boolean for each tag, and gives odds."""

    name, plural = "tags", "tags"
    is_discrete, is_ordered = True, False
    quality, quality_range, neutral_quality = "micro_f1", (0.0, 1.0), 0.5
    figure_names = ("micro_f1", "macro_f1", "accuracy", "log_loss", "bayesian_mi")
    headline = ("micro_f1", "macro_f1", "accuracy")

    def require_learner(self, agent: Agent) -> None:
        tagging(agent)

    def parts(self, text: str) -> tuple[str, ...]:
        return tags_in(text)

    def joined(self, parts: Iterable[str]) -> str:
        return tag_list(parts)

    def label_set(self, distinct: tuple[str, ...]) -> tuple[str, ...]:
        return _all_tags(distinct)

    def decoded(self, positions: Ints, distinct: tuple[str, ...]) -> Bools:
        column = {tag: at for at, tag in enumerate(self.label_set(distinct))}
        sets = np.zeros((len(distinct) + 1, len(column)), bool)
        for row, text in zip(sets, distinct, strict=False):
            row[[column[tag] for tag in tags_in(text)]] = True
        return sets[positions]

    def targets(self, labels: Bools, n_classes: int) -> Floats:
        return labels.astype(np.float32)

    def exported(self, positions: Ints, distinct: tuple[str, ...]) -> NDArray[Any] | None:
        return np.array([*distinct, ""])[positions] if distinct else None

    def written(self, guesses: Bools, examples: Examples) -> pl.Series:
        return _lists(guesses, examples.classes)

    def observe(self, agent: Agent, examples: Examples, rng: np.random.Generator) -> TagBelief:
        return tagging(agent).observe_tags(examples, rng)

    def predict(self, belief: AnyBelief, inputs: NDArray[Any]) -> Floats:
        return np.asarray(expit(self._predictive(belief, inputs), dtype=np.float64))

    def answers(self, predicted: Floats, classes: Sequence[str]) -> NDArray[Any]:
        """A list of tags for each row."""
        tags = np.array(classes, object)
        return np.fromiter((list(tags[row]) for row in predicted > 0.5), object, len(predicted))

    def columns(
        self, predicted: Floats, classes: Sequence[str], of_sets: SetConfidence
    ) -> list[pl.Series]:
        """The confidence is that the whole set is right."""
        return [
            _lists(predicted > 0.5, classes).alias("predicted"),
            pl.Series("confidence", of_sets(predicted).astype(np.float32)),
        ]

    def entropy(self, labels: Bools) -> float:
        return float(entropy(np.r_[labels.mean(axis=0), (~labels).mean(axis=0)]))

    def uniform_loss(self, n_classes: int) -> float:
        return n_classes * float(np.log(2))

    def measures(self, kept: Kept, labels: Bools, n_classes: int, unit: float) -> dict[str, Floats]:
        return {"macro_f1": kept("macro_f1"), "accuracy": kept("correct").astype(np.float64)}

    def pointwise_quality(self, kept: Kept, labels: Bools) -> Floats:
        return np.asarray(kept("micro_f1"))

    def _predictive(self, belief: Any, inputs: NDArray[Any]) -> Any:
        log_odds = belief.log_odds(inputs)
        if not np.isfinite(log_odds).all():
            raise InputError("The agent's log-odds of a tag are not finite.")
        return log_odds

    def _scored(
        self, predictive: Floats, examples: Examples, rows: Ints, log_marginal: Floats
    ) -> Scored:
        labels = examples.labels[rows]
        own = log_likelihoods(predictive, labels)
        sums = own.sum(axis=1), log_marginal.sum(axis=1)
        return ScoredTags(
            rows, labels, predictive, *sums, examples.classes, information_by_tag=own - log_marginal
        )

    def _marginal(self, seen: Bools, test: Examples) -> Floats:
        return log_likelihoods(marginal_log_odds(seen), test.labels)

    def _left_out_marginal(self, examples: Examples, seen: Bools, rows: Ints) -> Floats:
        log_odds = left_out_log_odds(examples.labels, examples.blocks, seen)
        return log_likelihoods(log_odds[rows], examples.labels[rows])


@lru_cache(maxsize=8)
def _all_tags(distinct: tuple[str, ...]) -> tuple[str, ...]:
    """Numbers are sorted by value, so that the tags of a matrix keep the order of its columns."""
    tags = sorted({tag for text in distinct for tag in tags_in(text)})
    return tuple(sorted(tags, key=lambda tag: len(tag) if tag.isdecimal() else math.inf))


def _lists(applies: Bools, tags: Sequence[str]) -> pl.Series:
    """Each row of `applies`, `[row, tag]`, as a label's text."""
    packed = np.packbits(np.c_[applies, np.ones(len(applies), bool)], axis=1)
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}")[:, 0]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    texts = [tag_list(compress(tags, row)) for row in applies[first]]
    return pl.Series(texts, dtype=pl.String).gather(inverse)
