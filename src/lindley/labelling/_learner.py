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
from lindley.representations import Representation, RepresentationSpec, represent_one, require_room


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
    """

    dataset: Dataset
    rep: Representation | RepresentationSpec
    agent_name: str
    settings: Agent
    seed: int
    runtime: Runtime
    uses_pool: bool = True
    _checked: list[tuple[int, int, int]] = field(default_factory=list, init=False)

    @cached_property
    def representation(self) -> Representation:
        """With its label-free steps fitted on the training examples."""
        if isinstance(self.rep, Representation):
            return self.rep
        return represent_one(
            self.dataset, self.rep, fit_on=self.dataset.train, seed=self.seed, runtime=self.runtime
        )

    @cached_property
    def inputs(self) -> Floats:
        """`[training example, feature]`, only to be read."""
        return self.representation.pool(self.dataset.train)

    @cached_property
    def agent(self) -> Agent:
        """The agent, with its label-free steps fitted on `inputs`."""
        prepare = with_pool if self.uses_pool else adapted
        first_block = self.representation.first_block
        return prepare(self.settings, self.inputs, stream(self.seed, "adapt"), first_block)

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
