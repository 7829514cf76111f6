"""The curves that a probing study needs for one column of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lindley import probing
from lindley.agents import GP, Linear
from lindley.core.arrays import Ints, effective_count
from lindley.core.digests import digest
from lindley.core.examples import UNLABELLED
from lindley.core.items import Sentences, Texts
from lindley.core.label_types import type_of
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import Evaluation, SetName, labels_of
from lindley.execution import describe_provenance
from lindley.probing import Order
from lindley.representations import Representation
from lindley.study.probe._presets import Procedure

Role: TypeAlias = Literal["task", "control", "joint", "given"]
"""What a curve learns. `task`: the labels, from the representation. `control`: random labels, from
the same. `joint`: the labels, from it and the baseline. `given`: the labels, from the baseline."""

CurveName: TypeAlias = tuple[str, str, Role]
"""A representation, an agent and a role."""

# With more training groups than this, their variation is small beside that of the subsets.
_FEW_GROUPS = 100


class View(NamedTuple):
    """One representation, or `given` joined with one, and the roles of its curves."""

    parts: Sequence[Representation]
    roles: Sequence[Role]

    @property
    def minor_block(self) -> slice | None:
        """None for `given` and for joint views, so that these differ only in their inputs."""
        return self.parts[0].minor_block if "task" in self.roles else None

    @property
    def key(self) -> str:
        """Equal for views that an agent sees alike."""
        return digest([part.key for part in self.parts], repr(self.minor_block))


@dataclass(frozen=True, eq=False)
class ProbePlan(Evaluation):
    """Everything that determines those curves, beside the data."""

    representations: Sequence[Representation]
    agents: Mapping[str, Agent]
    sizes: Sequence[int]
    repeats: int
    order: Order
    given: Representation | None
    control: bool
    seed: int
    procedure: Procedure
    pool: bool
    ablate: bool
    epsilon: float | None
    unit: Unit

    @property
    def settings(self) -> dict[str, Any]:
        """The settings as a run records them."""
        return {
            "task": self.dataset.task,
            "representations": [each.name for each in self.representations],
            "agents": list(self.agents),
            "sizes": list(self.sizes),
            "repeats": int(self.repeats),
            "order": self.order,
            "preset": self.procedure.preset,
            "given": None if self.given is None else self.given.name,
            "control": bool(self.control),
            # None makes a run the same study as one that was saved before these two existed.
            "pool": bool(self.pool) or None,
            "ablate": bool(self.ablate) or None,
            "seed": int(self.seed),
            "epsilon": self.good_loss,
            "unit": self.unit,
        }

    @cached_property
    def provenance(self) -> Mapping[str, Any]:
        """Where the representations and the agents come from."""
        used = filter(None, [self.given, *self.representations])
        return describe_provenance({each.name: each.provenance for each in used}, self.agents)

    @cached_property
    def good_loss(self) -> float | None:
        """`epsilon`, or else half the training labels' entropy. Numbers have neither."""
        most = type_of(self.dataset).entropy(labels_of(self.dataset, self.dataset.train))
        if self.epsilon is not None or most is None:
            return self.epsilon
        return per_nat(self.unit) * most / 2

    def on(self, test: SetName) -> Self:
        """The plan with only one of its test sets."""
        if len(self.test_sets) == 1:
            return self
        rows, labels = self.dataset.test[self.test_sets[test]], self.dataset.labels.copy()
        labels[np.setdiff1d(self.dataset.test, rows)] = UNLABELLED  # Else they would count as dev.
        dataset = replace(self.dataset, labels=labels, test=rows)
        return replace(self, dataset=dataset, test_sets={test: slice(0, len(rows))})

    @cached_property
    def views(self) -> list[View]:
        """The inputs that curves are fitted on."""
        views = [] if self.given is None else [View([self.given], ["given"])]
        for each in self.representations:
            views.append(View([each], ["task", "control"] if self.control else ["task"]))
            if self.given is not None:
                views.append(View([self.given, each], ["joint"]))
        return views

    @property
    def has_random_repeats(self) -> bool:
        """Whether the repeats show how results vary with the training data."""
        return self.repeats > 1 and self.order == "random"

    def needs_halves(self, n: int) -> bool:
        """Whether subsets of size `n` are too much alike to show how training sets vary.

        They are if they share most of their examples, or all draw on the same few groups.
        """
        shares_groups = self._n_training_groups < min(n, _FEW_GROUPS)
        return self.has_random_repeats and (2 * n > len(self.dataset.train) or shares_groups)

    @cached_property
    def _n_training_groups(self) -> float:
        if (groups := self.dataset.groups_of(self.dataset.train)) is None:
            return len(self.dataset.train)
        return effective_count(np.unique_counts(groups).counts)

    @property
    def half_size(self) -> int:
        """How many examples are learnt from a random half."""
        return min(len(self.dataset.train) // 2, self.sizes[-1])

    def shares_full_size(self, agent: str, role: Role) -> bool:
        """Whether the first repeat's fit to all the training examples can stand for the others'.

        A control has other labels in each repeat, and most agents have randomness of their own.
        The halves still show how the result varies with the training data.
        """
        return (
            self.has_random_repeats
            and self.sizes[-1] == len(self.dataset.train)
            and isinstance(self.agents[agent], GP | Linear)
            and role != "control"
        )

    def half(self, repeat: int) -> Ints:
        """The positions in `dataset.train` of one repeat's random half."""
        train = self.dataset.train
        half = probing.random_half(len(train), self.dataset.groups_of(train), self.seed, repeat)
        return half[: self.half_size]

    def subset(self, repeat: int) -> Ints:
        """The positions in `dataset.train` that one repeat learns from, in order."""
        order = probing.ordering(len(self.dataset.train), self.order, self.seed, repeat)
        return order[: self.sizes[-1]]

    @cached_property
    def types(self) -> Ints:
        """`[example]`, equal for the same word or text; other examples are each their own type."""
        items, rows = self.dataset.items, self.dataset.item_rows[:, 0]
        if not isinstance(items, Sentences | Texts):
            return np.arange(len(rows))
        names = items.words if isinstance(items, Sentences) else items.texts
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(names[row], len(numbers)) for row in rows])

    @cached_property
    def standardised(self) -> tuple[NDArray[Any], float]:
        """Every example's label as the curves learn it, and the unit that it has there."""
        labels = labels_of(self.dataset, np.arange(len(self.dataset)))
        return type_of(self.dataset).standardised(labels, self.dataset.train)

    def labels(self, repeat: int, *, control: bool) -> NDArray[Any]:
        """`[example]`; each repeat has a control task of its own, so intervals cover its draw."""
        labels, train = self.standardised[0], self.dataset.train
        if not control:
            return labels
        rng = stream(self.seed, "control", repeat)
        return probing.control_labels(self.types, labels[train], rng)
