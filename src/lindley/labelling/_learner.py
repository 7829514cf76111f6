"""The work that needs no label, and so serves every round: the vectors, and the adapted agent."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from lindley.agents import GP
from lindley.core.arrays import Floats, Ints
from lindley.core.protocols import Agent, Featured, adapted, with_pool
from lindley.core.seeds import stream
from lindley.datasets import Dataset
from lindley.execution import Runtime
from lindley.representations import (
    Priors,
    Representation,
    RepresentationSpec,
    represent_one,
    require_room,
    with_priors,
)


@dataclass(frozen=True, eq=False)
class Learner:
    """An agent on the training examples of a data set. Nothing is computed until it is needed.

    Attributes:
        dataset: Its labels are not read.
        rep: The representation, or its spec.
        agent_name: What results call the agent.
        settings: The agent, before it has seen any input.
        seed: Fixes every random choice.
        runtime: Where the vectors are computed.
        uses_pool: Whether the agent also learns from the shape of the unlabelled inputs.
        priors: What is known before any label.
    """

    dataset: Dataset
    rep: Representation | RepresentationSpec
    agent_name: str
    settings: Agent
    seed: int
    runtime: Runtime
    uses_pool: bool = True
    priors: Priors = field(default_factory=Priors)
    _checked: list[tuple[int, int, int]] = field(default_factory=list, init=False)

    @cached_property
    def representation(self) -> Representation:
        """With its label-free steps fitted on the training examples."""
        found, dataset, runtime = self.rep, self.dataset, self.runtime
        if not isinstance(found, Representation):
            found = represent_one(
                dataset, found, fit_on=dataset.train, seed=self.seed, runtime=runtime
            )
        return with_priors(found, self.priors, dataset, runtime.device)

    @cached_property
    def inputs(self) -> Floats:
        """`[training example, feature]`, only to be read. They end in any priors' guesses."""
        return self.representation.pool(self.dataset.train)

    @property
    def vectors(self) -> Floats:
        """The same without those guesses."""
        return self.representation.vectors_in(self.inputs)

    @cached_property
    def agent(self) -> Agent:
        """The agent, with its label-free steps fitted on `vectors`, and with the priors."""
        prepare = with_pool if self.uses_pool else adapted
        rng, representation = stream(self.seed, "adapt"), self.representation
        agent = prepare(self.settings, self.vectors, rng, representation.minor_block)
        return representation.informing(agent)

    @cached_property
    def in_closed_form(self) -> Self:
        """This learner, or `gp` in place of a network, which needs many examples and refits."""
        if isinstance(self.agent, Featured):
            return self
        return replace(self, rep=self.representation, agent_name="gp", settings=GP())

    def inputs_of(self, examples: Ints) -> Floats:
        """The inputs of other examples of the data, such as its test split."""
        with self.runtime:
            return self.representation.inputs(examples)

    def prepare(self, n_labels: int, n_classes: int, draws: int = 0) -> None:
        """Refuse work of that size if it cannot fit, and then compute the pool's vectors."""
        # A second check would count the vectors twice, since they are in memory by then.
        if any(n_labels <= n and n_classes <= c and draws <= d for n, c, d in self._checked):
            return
        with self.runtime:
            parts, sizes = [self.representation], [n_labels]
            require_room(
                self.dataset, parts, self.settings, sizes, n_classes=n_classes, draws=draws
            )
            self.representation.prepare(self.dataset.train)
        self._checked.append((n_labels, n_classes, draws))

    def described(self) -> dict[str, Any]:
        """What a summary says of it."""
        return {
            "data": self.dataset.name,
            "representation": self.representation.name,
            "agent": self.agent_name,
            "seed": self.seed,
        }
