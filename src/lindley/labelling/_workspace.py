"""A pool at one moment: its data, labels and vectors, and what one fit to them says."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import polars as pl

from lindley.agents import resolve_agent
from lindley.agents.gp import Logistic
from lindley.agents.priors import Informed, InformedBelief
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.copies import with_copies_grouped
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.items import Sentences, Texts
from lindley.core.label_types import CLASSES, TAGS, AnyBelief, LabelType, Scored, type_of
from lindley.core.origins import Origin
from lindley.core.protocols import Agent, Belief, HasPriors, Validating, private
from lindley.core.seeds import stream
from lindley.core.set_confidence import SetConfidence
from lindley.datasets import DataOptions, Dataset, Source, examples_of, label_set, load
from lindley.estimation import PartlyLabelled, PoolPredictions, most_labels, with_origins_settled
from lindley.execution import Runtime
from lindley.labelling._classes import ClassNames, described_classes
from lindley.labelling._gathering import gather_labels, label_sources
from lindley.labelling._labels import Labels
from lindley.labelling._learner import Learner
from lindley.labelling._priors import (
    PriorSpecs,
    priors_of,
    read_guesses,
    setting_aside,
    with_classes_of,
)
from lindley.models import calibrated, on_random_rows
from lindley.representations import NAMES, Representation, RepresentationSpec
from lindley.selection.auditing import Verdicts, blocks_of, verdicts_of

_FEWEST_TO_AUDIT = 10


@dataclass(frozen=True, eq=False)
class Workspace:
    """What every command on a partly labelled pool works from.

    It never changes. More labels make another workspace, which shares this one's `learner`. So
    each figure is computed once, when it is first needed, and any thread may ask for it.

    Attributes:
        labels: The answers so far, with the data.
        learner: The vectors and the agent.
        files: Whatever was read for it, which no output may replace.
    """

    labels: Labels
    learner: Learner
    files: tuple[object, ...] = ()

    @classmethod
    def open(
        cls,
        data: Source,
        labels: Any,
        options: DataOptions,
        *,
        rep: RepresentationSpec,
        agent: str | Agent,
        seed: int,
        runtime: Runtime,
        classes: ClassNames = None,
        names: bool = False,
        prior: PriorSpecs = None,
        keeps_blank_texts: bool = False,
    ) -> Self:
        """Read the data and the labels, as a command's arguments give them. Nothing is fitted."""
        agent_name, settings = resolve_agent(agent, device=runtime.device)
        sources, described = label_sources(labels), described_classes(classes)
        dataset = load(data, **setting_aside(prior, data, options))
        dataset = dataset if keeps_blank_texts else without_blank_texts(dataset)
        known = gather_labels(dataset, sources, list(described), options)
        guesses = read_guesses(prior, known.dataset)
        known = with_classes_of(guesses, known)
        priors = priors_of(known.dataset, guesses, described, [settings], names=names)
        priors = replace(priors, has_all_classes=bool(known.expected))
        return cls(
            known,
            Learner(dataset, rep, agent_name, settings, seed, runtime, priors=priors),
            (data, options.get("test"), rep, classes, *sources, *label_sources(prior)),
        )

    @property
    def dataset(self) -> Dataset:
        """The data, with the labels so far."""
        return self.labels.dataset

    @property
    def label_type(self) -> LabelType:
        """The type of those labels."""
        return type_of(self.dataset)

    @cached_property
    def examples(self) -> Examples:
        """The labelled rows, as an agent observes them. Near copies are in one group."""
        self.prepare()
        labelled, inputs = self.labels.labelled, self.learner.inputs
        own = inputs if len(labelled) == len(inputs) else inputs[labelled]
        examples = examples_of(self.dataset, self.labels.examples, own)
        if isinstance(self.dataset.items, Sentences):  # A word that recurs is no copy.
            return examples
        others = np.flatnonzero(self.labels.codes == UNLABELLED)
        alone = replace(examples, inputs=self.learner.representation.vectors_in(own))
        return replace(with_copies_grouped(alone, self.learner.vectors, others), inputs=own)

    @cached_property
    def test(self) -> Examples:
        """The labelled rows of the test split."""
        test = np.extract(self.dataset.labels[self.dataset.test] != UNLABELLED, self.dataset.test)
        return examples_of(self.dataset, test, self.learner.inputs_of(test))

    @cached_property
    def agent(self) -> Agent:
        """The learner's agent as it fits a model to save, given the dev split if it takes one."""
        agent, dev = private(self.learner.agent), self.dataset.dev
        if not (isinstance(agent, Validating) and len(dev)):
            return agent
        return agent.with_validation(examples_of(self.dataset, dev, self.learner.inputs_of(dev)))

    @cached_property
    def belief(self) -> AnyBelief:
        """The one fit to all the labels."""
        self.require_something_to_learn()
        examples = self.examples
        return self.label_type.observe(self.agent, examples, stream(self.learner.seed, "fit"))

    @cached_property
    def left_out(self) -> Scored | None:
        """The belief's prediction of each label from the others, where it can give that."""
        return self.label_type.left_out(self.belief, self.examples)

    @cached_property
    def pool_predictions(self) -> PoolPredictions:
        """For classes: those predictions, and the belief's for a sample of the other rows."""
        belief, labels, inputs = self.belief, self.labels, self.learner.inputs
        assert isinstance(belief, Belief)
        is_labelled, rng = labels.codes != UNLABELLED, stream(self.learner.seed, "unlabelled")
        origins = labels.origins[is_labelled]
        pool = PartlyLabelled.of(self.examples, inputs, is_labelled, rng, origins)
        return with_origins_settled(self.agent, PoolPredictions.of(belief, pool), rng)

    @cached_property
    def calibrated(self) -> tuple[AnyBelief, dict[str, Any]]:
        """The belief with a confidence that holds in the pool, and its estimated quality there."""
        belief, labels = self.belief, self.labels
        if labels.n_distinct < 2:
            return belief, {}
        if isinstance(belief, Belief):
            confirmed, rng = (
                labels.confirmed[labels.labelled],
                stream(self.learner.seed, "suspects"),
            )
            return calibrated(belief, self.pool_predictions, confirmed, rng)
        if self.left_out is None:
            return belief, {}
        is_whole_pool = len(labels.labelled) >= most_labels(len(labels.codes))
        is_random = is_whole_pool | (labels.origins[labels.labelled] == Origin.RANDOM)
        return belief, on_random_rows(self.left_out, self.examples, is_random)

    @cached_property
    def set_confidence(self) -> SetConfidence:
        """For tags, how often the belief's whole sets are right."""
        if self.label_type is not TAGS or self.left_out is None:
            return SetConfidence()
        return SetConfidence.fit(self.left_out.predictions, self.left_out.labels)

    @cached_property
    def verdicts(self) -> Verdicts:
        """What the other rows say of each label, with a softmax regression for a second opinion."""
        self.require_enough_to_audit()
        labels, examples, learner = self.labels, self.examples, self.learner
        blocks = blocks_of(examples.groups, labels.copies)
        agent = learner.agent
        if isinstance(agent, Informed):  # `audit` reads no names, and all commands judge alike.
            agent = replace(agent, names_of=lambda _: None)
        with learner.runtime.bar("Judging labels", 1) as advance:
            return verdicts_of(
                agent,
                replace(examples, groups=blocks),
                labels.votes,
                labels.confirmed[labels.labelled],
                self.label_type.decoded(labels.unreviewed, self.dataset.classes),
                second_opinion=partial(Logistic.on, learner.inputs),
                seed=learner.seed,
                advance=advance,
            )

    @cached_property
    def as_audited(self) -> Self:
        """The same as `audit` opens it, which takes the classes of a prior but no `--classes`."""
        if self.learner.priors.guesses:
            return self
        return self.with_labels(self.labels.without_unused_names())

    @cached_property
    def can_predict(self) -> bool:
        """Whether there is a `belief`: two labels differ, or a prior tells classes apart."""
        if self.labels.n_distinct > 1 or not self.learner.priors or not label_set(self.dataset)[1:]:
            return self.labels.n_distinct > 1
        examples = self.examples
        return isinstance(self.agent, HasPriors) and self.agent.heeds_priors(examples)

    @property
    def priors_heeded(self) -> list[str]:
        """The names of the priors that have a say in the belief."""
        if not self.learner.priors or not isinstance(belief := self.belief, InformedBelief):
            return []
        return [*(each.name for each in self.learner.priors.guesses), *[NAMES] * belief.heeds_names]

    def guesses_for(self, position: int) -> dict[str, str]:
        """By its name, the class that each other model guesses for a row of the pool, if any."""
        example, guesses = self.dataset.train[position], self.learner.priors.guesses
        return {
            source.name: source.answers[probabilities[example].argmax()]
            for source, probabilities in guesses.items()
            if probabilities[example].any()
        }

    def prepare(self) -> None:
        """Refuse a fit that cannot be made, and then compute the vectors that it needs."""
        self.label_type.require_learner(self.learner.settings)
        self.learner.prepare(len(self.labels.labelled), len(label_set(self.dataset)))

    def predicted(self) -> Floats:
        """For every row of the pool, what the model of `fit` predicts."""
        belief, inputs = self.calibrated[0], self.learner.inputs
        chunks = row_chunks(*inputs.shape)
        return np.concatenate([self.label_type.predict(belief, inputs[each]) for each in chunks])

    def columns(self, predicted: Floats) -> list[pl.Series]:
        """Those predictions as the answers in a predictions file."""
        return self.label_type.columns(predicted, label_set(self.dataset), self.set_confidence)

    def with_labels(self, labels: Labels) -> Self:
        """The same pool and learner, with other labels."""
        return self if labels is self.labels else replace(self, labels=labels)

    def with_representation(self, representation: Representation) -> Self:
        """The same labels and agent, on those vectors."""
        if representation is self.learner.rep:
            return self
        return replace(self, learner=replace(self.learner, rep=representation))

    def with_offers(self, positions: Ints, origins: Ints) -> Self:
        """The same after those rows went to a person. No label changes, so the fit is kept."""
        same = copy(self)
        object.__setattr__(same, "labels", self.labels.with_offers(positions, origins))
        return same

    def with_votes_combined(self) -> Self:
        """The same, with the likeliest vote for a label wherever annotators disagree."""
        labels = self.labels
        if not labels.lines["annotator"].count() or self.label_type is not CLASSES:
            return self
        votes, confirmed = labels.votes, labels.confirmed[labels.labelled]
        is_disputed = (votes.support() < votes.turnout()) & ~confirmed[votes.examples]
        if not is_disputed.any() or not self.has_enough_to_audit:
            return self
        return self.with_labels(labels.with_codes(labels.labelled, self.verdicts.given))

    def in_closed_form(self) -> Self:
        """The same, with `gp` in place of an agent that cannot leave labels out."""
        self.learner.prepare(len(self.labels.labelled), len(label_set(self.dataset)))
        learner = self.learner.in_closed_form
        return self if learner is self.learner else replace(self, learner=learner)

    def require_something_to_learn(self) -> None:
        """Refuse to fit a model to labels that are all the same, unless a prior has a say."""
        if not self.can_predict:
            found = [self.dataset.classes[each] for each in self.labels.codes[self.labels.labelled]]
            have = f"only the label {found[0]!r}" if found else "no labels"
            raise InputError(
                f"The training rows of {self.dataset.name} have {have}, and a model needs two that "
                "differ. Label more rows, name a table's labels with --label, or give --labels. "
                "Or give --prior, or --classes with names that the representation can read."
            )

    def require_enough_to_audit(self) -> None:
        """Refuse to judge labels that are too few."""
        if not self.has_enough_to_audit:
            raise InputError(
                f"An audit needs {_FEWEST_TO_AUDIT} labelled training rows and two labels that "
                f"differ, but {self.dataset.name} has {len(self.labels.labelled)} and "
                f"{self.labels.n_distinct}. Label more rows, name a table's labels with --label, "
                "or give --labels."
            )

    @property
    def has_enough_to_audit(self) -> bool:
        """Whether the labels can be judged."""
        return len(self.labels.labelled) >= _FEWEST_TO_AUDIT and self.labels.n_distinct > 1


def without_blank_texts(dataset: Dataset) -> Dataset:
    """`dataset` with no blank text in its pool: there is nothing to read, or to learn from."""
    if not isinstance(dataset.items, Texts):
        return dataset
    texts, rows = dataset.items.texts, dataset.item_rows[dataset.train, 0]
    is_blank = np.array([not texts[row].strip() for row in rows])
    if is_blank.all():
        raise InputError("Every training text is blank. Name the column of texts with --text.")
    if is_blank.any():
        notify(f"{is_blank.sum():,} row(s) have a blank text, and are never picked.")
    return replace(dataset, train=dataset.train[~is_blank])
