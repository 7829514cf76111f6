"""The steps that `select` and `coreset` share."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

from lindley.agents import resolve_agent
from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.protocols import Agent, adapted
from lindley.core.seeds import stream
from lindley.datasets import Dataset
from lindley.execution import Workers, progress_bar
from lindley.representations import (
    Representation,
    RepresentationSpec,
    represent_one,
    require_room_to_pick,
)
from lindley.selection import ENSEMBLE_SIZE, Picks, Suspects, method_named, pick, suspects


@dataclass(frozen=True, eq=False, kw_only=True)
class Picker:
    """A method with its learner, on the training examples of a data set.

    Making one checks the settings; the vectors are computed when they are first needed.
    """

    dataset: Dataset
    method: str
    budget: int
    rep: RepresentationSpec
    agent: str | Agent
    seed: int
    device: str | None
    workers: Workers
    progress: bool

    def __post_init__(self) -> None:
        method_named(self.method)
        if not isinstance(self.budget, Integral) or self.budget < 1:
            raise InputError(f"The budget is {self.budget!r}; give a whole number from 1 up.")

    @cached_property
    def inputs(self) -> Floats:
        """`[training example, feature]`."""
        return self._representation.inputs(self.dataset.train)

    @cached_property
    def learner(self) -> Agent:
        """The agent, with its label-free steps fitted; the same in every round."""
        _, agent = resolve_agent(self.agent, device=self.device)
        return adapted(agent, self.inputs, stream(self.seed, "adapt"))

    def pick(
        self, labels: Ints, classes: tuple[str, ...], n_candidates: int, **options: Any
    ) -> Picks:
        """Positions among the training examples, best first; `options` are those of `pick`."""
        total = min(self.budget, n_candidates)
        method = method_named(self.method)
        refits = method.needs_agent and not method.searches
        self._require_room(
            len(options["chosen"]) if "chosen" in options else total * refits, classes
        )
        learner = self.learner
        with progress_bar("Picking", total, show=self.progress and total > 0) as advance:
            return pick(
                learner,
                self.inputs,
                labels,
                classes,
                method=self.method,
                budget=self.budget,
                rng=stream(self.seed, "pick", n_candidates),
                on_pick=lambda: advance(1),
                **options,
            )

    def suspects(self, labels: Ints) -> Suspects:
        """The positions among the training examples that cleaning drops."""
        self._require_room(len(labels), self.dataset.classes)
        learner, dataset = self.learner, self.dataset
        with progress_bar("Cleaning", ENSEMBLE_SIZE, show=self.progress) as advance:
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
            "agent": resolve_agent(self.agent, device=self.device)[0],
            "seed": self.seed,
        }

    def _require_room(self, n_labels: int, classes: tuple[str, ...]) -> None:
        _, agent = resolve_agent(self.agent, device=self.device)
        require_room_to_pick(
            self.dataset,
            self._representation,
            agent,
            [self.method],
            n_labels=n_labels,
            n_classes=len(classes),
        )

    @cached_property
    def _representation(self) -> Representation:
        return represent_one(
            self.dataset,
            self.rep,
            fit_on=self.dataset.train,
            seed=self.seed,
            device=self.device,
            workers=self.workers,
            progress=self.progress,
        )
