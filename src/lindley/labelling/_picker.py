"""The steps that `select` and `coreset` share."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lindley.agents import GP, resolve_agent
from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import Texts
from lindley.core.protocols import Agent, Featured, with_pool
from lindley.core.seeds import stream
from lindley.datasets import Dataset, label_set, labels_of
from lindley.execution import Runtime
from lindley.representations import (
    Representation,
    RepresentationSpec,
    represent_one,
    require_room_to_pick,
)
from lindley.selection import (
    ENSEMBLE_SIZE,
    Picks,
    Suspects,
    find,
    method_named,
    pick,
    require_taking_numbers,
    suspects,
)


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Picker:
    """A method with its learner, on the training examples of a data set.

    Making one checks the settings; the vectors are computed when they are first needed.
    """

    dataset: Dataset
    method: str = "uniform"
    rep: RepresentationSpec
    agent: str | Agent
    seed: int
    runtime: Runtime
    _prepared: list[tuple[int, int]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        method_named(self.method)

    @cached_property
    def inputs(self) -> Floats:
        """`[training example, feature]`."""
        return self._representation.pool(self.dataset.train)

    @cached_property
    def learner(self) -> Agent:
        """The agent, with its label-free steps fitted on the pool; the same in every round."""
        return with_pool(self._named_agent[1], self.inputs, stream(self.seed, "adapt"))

    def closed_form_learner(self, rng: np.random.Generator) -> Agent:
        """The learner, or `gp` in place of a network, which needs many examples and refits."""
        learner = self.learner
        return learner if isinstance(learner, Featured) else with_pool(GP(), self.inputs, rng)

    def inputs_of(self, examples: Ints) -> Floats:
        """The inputs of other examples of the data, such as its test split."""
        with self.runtime:
            self._representation.prepare(examples)
        return self._representation.inputs(examples)

    def pick(self, labelled: Dataset, budget: int, n_candidates: int, **options: Any) -> Picks:
        """Positions among the training examples, best first; `options` are those of `pick`.

        `labelled` is the data set with the labels that are to count.
        """
        method, classes = method_named(self.method), label_set(labelled)
        total = min(budget, n_candidates)
        if labelled.numbers is not None:
            require_taking_numbers(method, self._named_agent[1])
        refits = method.needs_agent and not method.searches
        self.prepare(len(options["chosen"]) if "chosen" in options else total * refits, classes)
        learner = self.learner
        with self.runtime.bar("Picking", total) as advance:
            return pick(
                learner,
                self.inputs,
                labels_of(labelled, labelled.train),
                classes,
                method=self.method,
                budget=budget,
                rng=stream(self.seed, "pick", n_candidates),
                on_pick=lambda: advance(1),
                **options,
            )

    def find(self, labels: Ints, wanted: int, budget: int, available: Ints) -> Picks:
        """The `available` positions that are likeliest to have the `wanted` label."""
        labelled, rng = np.flatnonzero(labels != UNLABELLED), stream(self.seed, "find")
        self.prepare(len(labelled), self.dataset.classes)
        learner = self.closed_form_learner(rng)
        assert isinstance(learner, Featured)
        is_wanted = labels[labelled] == wanted
        return find(learner, self.inputs, labelled, is_wanted, available, budget=budget, rng=rng)

    def suspects(self, labels: Ints) -> Suspects:
        """The positions among the training examples that cleaning drops."""
        if self.dataset.numbers is not None:
            raise InputError("--clean needs classes, and these labels are numbers; leave it out.")
        self.prepare(len(labels), self.dataset.classes)
        learner, dataset = self.learner, self.dataset
        with self.runtime.bar("Cleaning", ENSEMBLE_SIZE) as advance:
            return suspects(
                learner,
                self.inputs,
                labels,
                dataset.classes,
                rng=stream(self.seed, "clean"),
                groups=dataset.groups_of(dataset.train),
                on_fit=lambda: advance(1),
            )

    def settings(self) -> dict[str, Any]:
        """What the picks were made with."""
        return {
            "data": self.dataset.name,
            "method": self.method,
            "representation": self._representation.name,
            "agent": self._named_agent[0],
            "seed": self.seed,
        }

    def prepare(self, n_labels: int, classes: tuple[str, ...]) -> None:
        """Refuse a fit on so many labels that cannot be held, then extract the vectors."""
        # A second check would count the vectors twice, since they are in memory by then.
        if any(n_labels <= n and len(classes) <= n_classes for n, n_classes in self._prepared):
            return
        with self.runtime:
            require_room_to_pick(
                self.dataset,
                self._representation,
                self._named_agent[1],
                [self.method],
                n_labels=n_labels,
                n_classes=len(classes),
            )
            self._representation.prepare(self.dataset.train)
        self._prepared.append((n_labels, len(classes)))

    @cached_property
    def _named_agent(self) -> tuple[str, Agent]:
        return resolve_agent(self.agent, device=self.runtime.device)

    @cached_property
    def _representation(self) -> Representation:
        dataset = self.dataset
        return represent_one(
            dataset, self.rep, fit_on=dataset.train, seed=self.seed, runtime=self.runtime
        )
