"""The curves that a probing study needs, each a unit of work that is cached by itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Literal, TypeAlias

import numpy as np

from lindley import probing
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import collect_notices, notify
from lindley.core.examples import Examples
from lindley.core.items import Sentences, Texts
from lindley.core.protocols import Agent, Validating, adapted
from lindley.core.seeds import stream
from lindley.datasets import Dataset
from lindley.probing import Curve, Order
from lindley.store import Cache, Entry
from lindley.study._probe_presets import Preset
from lindley.study._progress import Advance, progress_bar
from lindley.study._provenance import agent_key, code_digest
from lindley.study._represent import Representation

Role: TypeAlias = Literal["task", "control", "joint", "given"]
"""The real labels; the control's; the real labels from both `given` and the representation; or
from `given` alone."""

CurveName: TypeAlias = tuple[str, str, Role]
"""A representation, an agent and a role."""

_CURVES = "curves"
# What a fit costs besides its examples, in examples: it makes the time left believable.
_FIXED_COST = 200


@dataclass(frozen=True, eq=False)
class ProbePlan:
    """Everything that determines a study's curves."""

    dataset: Dataset
    representations: Sequence[Representation]
    agents: Mapping[str, Agent]
    sizes: Sequence[int]
    repeats: int
    order: Order
    given: Representation | None
    control: bool
    seed: int
    preset: Preset | None = None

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

    def labels(self, repeat: int, *, control: bool) -> Ints:
        """`[example]`; each repeat has a control task of its own, so intervals cover its draw."""
        if not control:
            return self.dataset.labels
        training_labels = self.dataset.labels[self.dataset.train]
        rng = stream(self.seed, "control", repeat)
        return probing.control_labels(self.types, training_labels, rng)


def run_plan(plan: ProbePlan, *, progress: bool) -> dict[CurveName, list[Curve]]:
    """Each curve's repeats, computed or from the cache, with one representation in memory."""
    used = np.concatenate([plan.dataset.train, plan.dataset.test])
    if any(isinstance(agent, Validating) for agent in plan.agents.values()):
        used = np.concatenate([used, plan.dataset.dev])
    jobs: list[tuple[str, list[Representation], list[Role]]] = []
    if plan.given is not None:
        jobs.append((plan.given.name, [plan.given], ["given"]))
    for each in plan.representations:
        jobs.append((each.name, [each], ["task", "control"] if plan.control else ["task"]))
        if plan.given is not None:
            jobs.append((each.name, [plan.given, each], ["joint"]))
    for _, parts, _ in jobs:
        parts[-1].prepare(used)

    curves: dict[CurveName, list[Curve]] = {}
    for name, parts, roles in jobs:
        inputs = _Inputs(plan, parts)
        for agent in plan.agents:
            units = [_Unit(inputs, agent, role, r) for role in roles for r in range(plan.repeats)]
            for unit, curve in zip(units, _run_units(units, progress=progress), strict=True):
                curves.setdefault((name, agent, unit.role), []).append(curve)
    return curves


class _Inputs:
    """The vectors of one representation, or of two joined, loaded only if a curve needs them."""

    def __init__(self, plan: ProbePlan, parts: Sequence[Representation]) -> None:
        self.plan = plan
        self.parts = parts
        self.name = " with ".join(part.name for part in reversed(parts))
        self._adapted: dict[str, Agent] = {}

    @cached_property
    def train_and_test(self) -> tuple[Floats, Floats]:
        return self._train_and(self.plan.dataset.test)

    @cached_property
    def dev(self) -> Floats:
        return self._train_and(self.plan.dataset.dev)[1]

    def _train_and(self, others: Ints) -> tuple[Floats, Floats]:
        pairs = [(part.inputs(self.plan.dataset.train), part.inputs(others)) for part in self.parts]
        return pairs[0] if len(pairs) == 1 else probing.join_inputs(*pairs)

    def agent(self, name: str) -> Agent:
        if name not in self._adapted:
            rng = stream(self.plan.seed, "adapt")
            self._adapted[name] = adapted(self.plan.agents[name], self.train_and_test[0], rng)
        return self._adapted[name]


@dataclass(frozen=True)
class _Unit:
    inputs: _Inputs
    agent: str
    role: Role
    repeat: int

    @cached_property
    def key(self) -> str | None:
        plan = self.inputs.plan
        if (agent := agent_key(plan.agents[self.agent])) is None:
            return None
        return digest(
            plan.dataset.digest,
            [part.key for part in self.inputs.parts],
            agent,
            [self.role == "control", plan.sizes, plan.order, plan.seed, self.repeat, plan.preset],
            code_digest("probing", "study/_probe_plan.py"),
        )

    def compute(self, on_size: Callable[[int], None]) -> Entry:
        plan, (train_inputs, test_inputs) = self.inputs.plan, self.inputs.train_and_test
        dataset, subset = plan.dataset, plan.subset(self.repeat)
        labels = plan.labels(self.repeat, control=self.role == "control")
        rows = dataset.train[subset]
        groups = None if dataset.groups is None else dataset.groups[rows]
        train = Examples(train_inputs[subset], labels[rows], dataset.classes, groups)
        test = Examples(test_inputs, labels[dataset.test], dataset.classes)
        measure = probing.learning_curve
        if plan.preset:
            measure = partial(probing.pimentel2021_curve, dev_labels=labels[dataset.dev])
        with collect_notices() as notices:
            agent = self.inputs.agent(self.agent)
            if isinstance(agent, Validating) and len(dataset.dev):
                dev = Examples(self.inputs.dev, labels[dataset.dev], dataset.classes)
                agent = agent.with_validation(dev)
            curve = measure(
                agent, train, test, plan.sizes, seed=plan.seed, repeat=self.repeat, on_size=on_size
            )
        arrays = {field.name: getattr(curve, field.name) for field in fields(curve)}
        return Entry(arrays, {"notices": notices})


def _run_units(units: Sequence[_Unit], *, progress: bool) -> list[Curve]:
    cache, first = Cache(), units[0]
    title = f"{first.inputs.name}, {first.agent}"
    description = f"{first.inputs.plan.dataset.name} {first.inputs.plan.dataset.task}: {title}"
    entries = {unit: cache.get(_CURVES, unit.key) if unit.key else None for unit in units}
    missing = [unit for unit, entry in entries.items() if entry is None]

    cost = len(missing) * sum(n + _FIXED_COST for n in first.inputs.plan.sizes)
    with progress_bar(title, cost, show=progress and bool(missing)) as advance:
        for unit in missing:
            compute = partial(unit.compute, partial(_record_size, advance))
            entries[unit] = (
                cache.fetch(_CURVES, unit.key, compute, description) if unit.key else compute()
            )

    curves = []
    for entry in filter(None, entries.values()):
        for notice in entry.facts["notices"]:
            notify(notice)
        # Copied, since a sweep has more curves than a process may have files open.
        curves.append(Curve(**{name: np.array(array) for name, array in entry.arrays.items()}))
    return curves


def _record_size(advance: Advance, n: int) -> None:
    advance(n + _FIXED_COST)
