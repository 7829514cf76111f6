"""Recall, precision and their means: what accuracy hides where some classes are rare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lindley.core.arrays import Floats, Ints

_CLASSES_SHOWN = 6


@dataclass(frozen=True, eq=False)
class ClassFigures:
    """Three counts for each class, which may be expected ones, and the figures that follow.

    Attributes:
        actual: The examples of the class.
        guessed: The examples for which it is the guess.
        hits: Those that are both.
    """

    actual: Floats
    guessed: Floats
    hits: Floats

    @classmethod
    def of(cls, labels: Ints, guesses: Ints, n_classes: int) -> Self:
        """From each example's label and guess."""
        counted = (labels, guesses, labels[labels == guesses])
        return cls(*(np.bincount(each, minlength=n_classes).astype(float) for each in counted))

    @property
    def recall(self) -> Floats:
        """The share of each class that is guessed right; NaN for a class with no example."""
        return _share(self.hits, self.actual)

    @property
    def precision(self) -> Floats:
        """The share of each class's guesses that are right; NaN if it is never guessed."""
        return _share(self.hits, self.guessed)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have examples."""
        return float(np.nanmean(self.recall))

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that have examples or guesses."""
        return float(np.nanmean(_share(2 * self.hits, self.actual + self.guessed)))

    @property
    def majority_accuracy(self) -> float:
        """The accuracy of always guessing the commonest class."""
        return float(self.actual.max() / self.actual.sum())

    def summary(self, classes: Sequence[str], prefix: str = "") -> dict[str, Any]:
        """The `CLASS_FIGURES` as JSON values; recall and precision by class, None for NaN."""
        figures = {name: getattr(self, name) for name in CLASS_FIGURES}
        for name in ("recall", "precision"):
            shares = [None if np.isnan(share) else float(share) for share in figures[name]]
            figures[name] = dict(zip(classes, shares, strict=True))
        return {prefix + name: value for name, value in figures.items()}


def pointwise_means(labels: Ints, guesses: Ints, n_classes: int) -> tuple[Floats, Floats]:
    """For each of `MEANS_OF_CLASSES`, `[example]`: values with that mean.

    Their spread gives its interval (the delta method).
    """
    figures, is_hit = ClassFigures.of(labels, guesses, n_classes), labels == guesses

    def weights(counts: Floats) -> Floats:
        return _share(np.full(n_classes, len(labels) / np.count_nonzero(counts)), counts)

    recall = (is_hit - figures.recall[labels]) * weights(figures.actual)[labels]
    counts = figures.actual + figures.guessed
    f1, weight = _share(2 * figures.hits, counts), weights(counts)
    of_label, of_guess = ((is_hit - f1[each]) * weight[each] for each in (labels, guesses))
    return figures.balanced_accuracy + recall, figures.macro_f1 + of_label + of_guess


MEANS_OF_CLASSES = ("balanced_accuracy", "macro_f1")
CLASS_FIGURES = (*MEANS_OF_CLASSES, "majority_accuracy", "recall", "precision")


def class_sentences(summary: Mapping[str, Any], prefix: str = "") -> list[str]:
    """What `ClassFigures.summary` put into `summary`, in words; nothing if it is not there."""
    balanced, f1, majority, recall, precision = (summary.get(prefix + n) for n in CLASS_FIGURES)
    if not recall or not precision:
        return []
    present = sorted((name for name in recall if recall[name] is not None), key=recall.get)
    listed = "; ".join(
        f"{name} {recall[name]:.0%}, "
        + ("never guessed" if precision[name] is None else f"{precision[name]:.0%}")
        for name in present[:_CLASSES_SHOWN]
    )
    which = f" of the {_CLASSES_SHOWN} classes with the lowest recall"
    return [
        f"Balanced accuracy: {balanced:.1%}; macro-F1: {f1:.1%}. Always guessing the commonest "
        f"class scores an accuracy of {majority:.1%}.",
        f"Recall and precision{which * (len(present) > _CLASSES_SHOWN)}: {listed}.",
    ]


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(np.divide(part, whole, out=np.full(len(whole), np.nan), where=whole > 0))
