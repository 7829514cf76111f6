"""What every type of label provides. Information is in nats."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.class_figures import ClassFigures
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.protocols import Agent, Belief, CrossValidated, NumberBelief, TagBelief
from lindley.core.set_confidence import SetConfidence

AnyBelief: TypeAlias = Belief | NumberBelief | TagBelief

Kept: TypeAlias = Callable[[str], Any]
"""Gives one of a curve's `Scored.pointwise` by name, as `[repeat, size, example]`, or None."""


@dataclass(frozen=True, eq=False)
class Scored(ABC):
    """Predictions for some examples, judged by their labels. Arrays have one entry for each.

    Attributes:
        rows: Their positions among the examples that were asked about.
        labels: As in `Examples`.
        predictions: For classes, log-probabilities; for numbers, a value and its 95% interval;
            for tags, log-odds.
        log_likelihood: The log-probability, or log-density, of the label under its prediction.
        log_marginal: The same for a learner that has the same labels and sees no inputs.
        classes: The label set.
        shares_ties: Whether a label that ties with others for the best guess is partly right.
    """

    rows: Ints
    labels: NDArray[Any]
    predictions: Floats
    log_likelihood: Floats
    log_marginal: Floats
    classes: tuple[str, ...]
    shares_ties: bool = False

    @property
    @abstractmethod
    def guesses(self) -> NDArray[Any]:
        """The best guess of each label."""

    @property
    @abstractmethod
    def quality(self) -> Floats:
        """Values whose mean is the type's `quality`, and whose spread gives its interval."""

    @abstractmethod
    def figures(self, scale: float = 1.0) -> dict[str, Any]:
        """The type's `figure_names` as JSON values; `scale` turns nats into the user's unit."""

    @abstractmethod
    def pointwise(self, test_sets: Sequence[slice]) -> dict[str, NDArray[Any]]:
        """What a `Curve` keeps beside the losses. Each of the `test_sets` is ranked by itself."""

    @property
    def by_class(self) -> ClassFigures:
        """The counts behind the recall and the precision of each class, if there are classes."""
        return ClassFigures(*np.empty((3, 0)))

    @property
    def losses_by_label(self) -> Floats:
        """`[2, label]`: the mean loss without the inputs, and with them, for each of `classes`."""
        return np.empty((2, 0))

    def require_proper(self) -> None:  # noqa: B027
        """Refuse predictions from which no finite loss follows, where that can be told."""

    @property
    def information(self) -> Floats:
        """The pointwise Bayesian MI."""
        return self.log_likelihood - self.log_marginal

    def __len__(self) -> int:
        return len(self.rows)

    def among(self, rows: Ints) -> Self:
        """The scores of those of `rows` that have one, by rising position."""
        kept = np.intersect1d(self.rows, rows, return_indices=True)[1]
        return replace(self, **{name: each[kept] for name, each in self._arrays().items()})

    def followed_by(self, other: Self) -> Self:
        """These scores, and then those of `other`."""
        both: dict[str, Any] = {
            name: np.concatenate([each, getattr(other, name)])
            for name, each in self._arrays().items()
        }
        return replace(self, **both)

    def _arrays(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}


class LabelType(ABC):
    """How labels of one type are learnt, predicted, scored and written.

    A data set keeps each distinct label once, as text, and an example's label as a position in
    that list. `label_set` and `decoded` turn the two into what an agent observes.

    Attributes:
        name: As in `--label-type` and in summaries.
        plural: What messages call such labels.
        quality: The name of the plain measure that is shown beside the bits.
        quality_range: The least and the most that it can be.
        neutral_quality: A value of `Scored.quality` that is neither good nor bad.
        figure_names: The keys of `Scored.figures`.
        headline: Those of them that are followed along a simulation, with the quality first.
        is_discrete: Whether labels have probabilities, and not densities. Only then is a loss the
            length of a code, and never negative.
        is_ordered: Whether labels have an order, so that votes are combined by their median.
    """

    name: ClassVar[str]
    plural: ClassVar[str]
    quality: ClassVar[str]
    quality_range: ClassVar[tuple[float, float]]
    neutral_quality: ClassVar[float]
    figure_names: ClassVar[tuple[str, ...]]
    headline: ClassVar[tuple[str, ...]]
    is_discrete: ClassVar[bool]
    is_ordered: ClassVar[bool]

    def require_classes(self, what: str) -> None:
        """Refuse `what`, such as `--find`, unless each label is one class."""
        raise InputError(f"{what} needs classes, and these labels are {self.plural}.")

    @abstractmethod
    def require_learner(self, agent: Agent) -> None:
        """Refuse an agent that cannot learn such labels."""

    def parts(self, text: str) -> tuple[str, ...]:
        """The names that a label is made of: its tags, or else the label itself."""
        return (text,)

    def joined(self, parts: Iterable[str]) -> str:
        """The label that is made of those `parts`."""
        [text] = parts
        return text

    def canonical(self, text: str) -> str:
        """The one spelling of a label that may be written in several ways. A blank stays one."""
        return self.joined(self.parts(text)) if text.strip() else text

    @abstractmethod
    def label_set(self, distinct: tuple[str, ...]) -> tuple[str, ...]:
        """The classes that an agent chooses among, given a data set's `distinct` labels."""

    @abstractmethod
    def decoded(self, positions: Ints, distinct: tuple[str, ...]) -> NDArray[Any]:
        """The labels at those `positions`, which may be `UNLABELLED`, as agents take them."""

    @abstractmethod
    def targets(self, labels: NDArray[Any], n_classes: int) -> Floats:
        """`decoded` labels as the outputs of a regression, `[example, output]`."""

    @abstractmethod
    def exported(self, positions: Ints, distinct: tuple[str, ...]) -> NDArray[Any] | None:
        """The same labels as an array that other tools read; None if no label is known."""

    @abstractmethod
    def written(self, guesses: NDArray[Any], examples: Examples) -> pl.Series:
        """`guesses` as text, for a person who compares them with the labels of `examples`."""

    @abstractmethod
    def observe(self, agent: Agent, examples: Examples, rng: np.random.Generator) -> AnyBelief:
        """The belief of `agent` after `examples`."""

    @abstractmethod
    def predict(self, belief: AnyBelief, inputs: NDArray[Any]) -> Floats:
        """For each input, the probabilities of the label set, or a value and its 95% interval."""

    @abstractmethod
    def answers(self, predicted: Floats, classes: Sequence[str]) -> NDArray[Any]:
        """The best guesses in what `predict` gave, as values that compare equal to a user's own."""

    @abstractmethod
    def columns(
        self, predicted: Floats, classes: Sequence[str], of_sets: SetConfidence
    ) -> list[pl.Series]:
        """What `predict` gave, as the answers in a predictions file. Only tags use `of_sets`."""

    @abstractmethod
    def entropy(self, labels: NDArray[Any]) -> float | None:
        """The most that inputs could tell about such labels; None if there is no limit."""

    @abstractmethod
    def uniform_loss(self, n_classes: int) -> float:
        """The loss of a learner that knows nothing, on `standardised` labels."""

    def standardised(self, labels: NDArray[Any], train: Ints) -> tuple[NDArray[Any], float]:
        """`labels` in a unit that no figure in bits depends on, and that unit, set by `train`."""
        return labels, 1.0

    @abstractmethod
    def measures(
        self, kept: Kept, labels: NDArray[Any], n_classes: int, unit: float
    ) -> dict[str, Floats]:
        """Values whose means over the test examples are further columns of `curves.csv`.

        Args:
            kept: The curve's results.
            labels: `[example]`, `standardised`.
            n_classes: The size of the label set.
            unit: That of the labels.
        """

    @abstractmethod
    def pointwise_quality(self, kept: Kept, labels: NDArray[Any]) -> Floats:
        """`Scored.quality` from what was `kept`; `labels` are `[repeat, example]`."""

    def log_marginal(self, seen: NDArray[Any], test: Examples) -> Floats:
        """The log-likelihood of each test label, for a learner that has only the labels `seen`."""
        return np.asarray(self._marginal(seen, test).reshape(len(test), -1).sum(axis=1))

    def score(self, belief: AnyBelief, test: Examples, seen: NDArray[Any]) -> Scored:
        """The predictions for `test` of a belief that has learnt the labels `seen`."""
        predictive = self._predictive(belief, test.inputs)
        return self._scored(predictive, test, np.arange(len(test)), self._marginal(seen, test))

    def score_nested(
        self,
        agent: Agent,
        train: Examples,
        sizes: Sequence[int],
        test: Examples,
        rngs: Sequence[np.random.Generator],
    ) -> Iterator[tuple[AnyBelief, Scored]]:
        """The belief after the first n examples, for each rising size, and its `score`."""
        for n, rng in zip(sizes, rngs, strict=True):
            belief = self.observe(agent, train[:n], rng)
            yield belief, self.score(belief, test, train.labels[:n])

    def left_out(
        self, belief: AnyBelief, examples: Examples, seen: Bools | None = None
    ) -> Scored | None:
        """The predictions for `examples` that did not learn from their own label or group.

        No fit is repeated, so these are the examples that the belief can leave out by itself, and
        then any that it has not `seen`; by default it has seen all. None if there are none.
        """
        seen = np.ones(len(examples), bool) if seen is None else seen
        parts = []
        if isinstance(belief, CrossValidated):
            held_out, predictive = belief.held_out()
            parts.append((np.flatnonzero(seen)[held_out], predictive))
        if not seen.all():
            parts.append((np.flatnonzero(~seen), self._predictive(belief, examples.inputs[~seen])))
        found = None
        for rows, predictive in parts:
            if len(rows):
                marginal = self._left_out_marginal(examples, seen, rows)
                part = self._scored(predictive, examples, rows, marginal)
                found = part if found is None else found.followed_by(part)
        # Leaving a label out often leaves two classes with equal counts.
        return found and replace(found, shares_ties=True)

    @abstractmethod
    def _predictive(self, belief: Any, inputs: NDArray[Any]) -> Any:
        """The belief's distribution for each input, in the form that its `held_out` gives."""

    @abstractmethod
    def _scored(
        self, predictive: Any, examples: Examples, rows: Ints, log_marginal: Floats
    ) -> Scored:
        """The `predictive` for those `rows` of `examples`, judged by their labels."""

    @abstractmethod
    def _marginal(self, seen: NDArray[Any], test: Examples) -> Floats:
        """`log_marginal`, in the parts that `_scored` takes."""

    @abstractmethod
    def _left_out_marginal(self, examples: Examples, seen: Bools, rows: Ints) -> Floats:
        """The baseline for the left-out predictions of those `rows`."""
