"""The curves that a probing study needs, each a unit of work that is cached by itself."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from lindley import probing
from lindley.agents import GP, Linear
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import collect_notices
from lindley.core.examples import Examples
from lindley.core.items import Sentences, Texts
from lindley.core.protocols import Agent, Validating, adapted, with_pool
from lindley.core.seeds import stream
from lindley.datasets import Dataset, label_set, labels_of
from lindley.execution import Advance, Runtime, WorkUnit, agent_key, code_digest
from lindley.probing import Curve, Order
from lindley.representations import Representation, require_room_to_probe
from lindley.store import Entry
from lindley.study.probe._presets import Procedure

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
    procedure: Procedure
    pool: bool = False

    @property
    def has_random_repeats(self) -> bool:
        """Whether the repeats show how results vary with the training data."""
        return self.repeats > 1 and self.order == "random"

    def needs_halves(self, n: int) -> bool:
        """Whether subsets of size `n` overlap too much to show that, so that halves must."""
        return self.has_random_repeats and 2 * n > len(self.dataset.train)

    def shares_full_size(self, agent: str, *, control: bool) -> bool:
        """Whether the first repeat's fit to all the training examples can stand for the others'.

        A control has other labels in each repeat, and most agents have randomness of their own.
        The halves still show how the result varies with the training data.
        """
        return (
            self.has_random_repeats
            and self.sizes[-1] == len(self.dataset.train)
            and self.procedure.can_skip_last
            and isinstance(self.agents[agent], GP | Linear)
            and not control
        )

    def half(self, repeat: int) -> Ints:
        """The positions in `dataset.train` of one repeat's random half."""
        train = self.dataset.train
        return probing.random_half(len(train), self.dataset.groups_of(train), self.seed, repeat)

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
    def label_spread(self) -> float:
        """The unit in which curves measure numbers, so that no figure in bits depends on theirs."""
        return float(labels_of(self.dataset, self.dataset.train).std()) or 1.0

    def labels(self, repeat: int, *, control: bool) -> NDArray[Any]:
        """`[example]`; each repeat has a control task of its own, so intervals cover its draw."""
        labels, train = labels_of(self.dataset, np.arange(len(self.dataset))), self.dataset.train
        if self.dataset.numbers is not None:
            labels = (labels - labels[train].mean()) / self.label_spread
        if not control:
            return labels
        rng = stream(self.seed, "control", repeat)
        return probing.control_labels(self.types, labels[train], rng)


class Fits(NamedTuple):
    """Each curve's repeats: at the plan's sizes, and on random halves if any size needs them."""

    curves: dict[CurveName, list[Curve]]
    halves: dict[CurveName, list[Curve]]


def run_plan(plan: ProbePlan, runtime: Runtime) -> Fits:
    """Each curve's repeats, computed or from the cache."""
    fitting = _Fitting(plan)
    names, halved, units = zip(*fitting.units(), strict=True)
    if jobs := min(runtime.local_jobs, len(units)):
        for view, agent in product(fitting.views, plan.agents.values()):
            require_room_to_probe(plan.dataset, view.parts, agent, plan.sizes, jobs=jobs)
    used = np.r_[plan.dataset.train, plan.dataset.test]
    if any(isinstance(agent, Validating) for agent in plan.agents.values()):
        used = np.r_[used, plan.dataset.dev]
    for view in fitting.views:
        view.parts[-1].prepare(used)
    entries = runtime.run(_CURVES, fitting.compute, units, "Fitting")
    fits = Fits({}, {})
    for name, half, entry in zip(names, halved, entries, strict=True):
        repeats = (fits.halves if half else fits.curves).setdefault(name, [])
        curve = Curve(**cast(Any, entry.arrays))
        is_whole = len(curve.loss) == len(curve.sizes)
        repeats.append(curve if is_whole else probing.completed(curve, repeats[0]))
    return fits


class _View(NamedTuple):
    """One representation, or `given` joined with one, and the roles of its curves."""

    parts: Sequence[Representation]
    roles: Sequence[Role]


class _Inputs:
    """The vectors of a view, and the agents that have been adapted to them."""

    def __init__(self, plan: ProbePlan, view: _View) -> None:
        self._plan, self._parts = plan, view.parts
        self._adapted: dict[str, Agent] = {}
        self.train, self.test = map(_shared, self._with_training(plan.dataset.test))

    @cached_property
    def dev(self) -> Floats:
        """On demand, since some agents show that they stop early only once they are adapted."""
        dev, is_joined = self._plan.dataset.dev, len(self._parts) > 1
        return _shared(self._with_training(dev)[1] if is_joined else self._parts[0].inputs(dev))

    def agent(self, name: str) -> Agent:
        if name not in self._adapted:
            rng = stream(self._plan.seed, "adapt")
            prepare = with_pool if self._plan.pool else adapted
            self._adapted[name] = prepare(self._plan.agents[name], self.train, rng)
        return self._adapted[name]

    def _with_training(self, held_out: Ints) -> tuple[Floats, Floats]:
        train = self._plan.dataset.train
        pairs = [(part.inputs(train), part.inputs(held_out)) for part in self._parts]
        return pairs[0] if len(pairs) == 1 else probing.join_inputs(*pairs)


def _shared(inputs: Floats) -> Floats:
    """All the curves of a view share its inputs, so no agent may change them."""
    inputs.flags.writeable = False
    return inputs


class _Fitting:
    """A plan's curves as units of work. A process holds the inputs of one view at a time."""

    def __init__(self, plan: ProbePlan) -> None:
        self._plan = plan
        self._loaded: dict[int, _Inputs] = {}
        self.views = [] if plan.given is None else [_View([plan.given], ["given"])]
        for each in plan.representations:
            self.views.append(_View([each], ["task", "control"] if plan.control else ["task"]))
            if plan.given is not None:
                self.views.append(_View([plan.given, each], ["joint"]))

    def units(self) -> Iterator[tuple[CurveName, bool, WorkUnit]]:
        """Each unit, with its curve and whether it is the fit on a random half."""
        plan, dataset = self._plan, self._plan.dataset
        halves = (False, True) if plan.needs_halves(plan.sizes[-1]) else (False,)
        agent_keys = {name: agent_key(agent) for name, agent in plan.agents.items()}
        code = code_digest(probing.__name__, __name__)
        for index, (parts, roles) in enumerate(self.views):
            title = " with ".join(part.name for part in reversed(parts))
            for agent, role, half, repeat in product(
                plan.agents, roles, halves, range(plan.repeats)
            ):
                control, sizes = role == "control", self._sizes(half)
                skips = repeat > 0 and not half and plan.shares_full_size(agent, control=control)
                key = agent_keys[agent] and digest(
                    dataset.digest,
                    [part.key for part in parts],
                    agent_keys[agent],
                    [control, half, skips, sizes, plan.order, plan.seed, repeat],
                    [plan.procedure.preset, plan.pool],
                    code,
                )
                cost = sum(n + _FIXED_COST for n in sizes[: len(sizes) - skips])
                description = f"{dataset.name} {dataset.task}: {title}, {agent}"
                arguments = (index, agent, control, half, skips, repeat)
                unit = WorkUnit(arguments, key, cost, description)
                yield (parts[-1].name, agent, role), half, unit

    def _sizes(self, half: bool) -> Sequence[int]:
        return [len(self._plan.dataset.train) // 2] if half else self._plan.sizes

    def compute(
        self,
        view: int,
        name: str,
        control: bool,
        half: bool,
        skips: bool,
        repeat: int,
        advance: Advance,
    ) -> Entry:
        plan, dataset = self._plan, self._plan.dataset
        if view not in self._loaded:
            self._loaded.clear()
            self._loaded[view] = _Inputs(plan, self.views[view])
        inputs, labels = self._loaded[view], plan.labels(repeat, control=control)
        groups = dataset.groups_of(dataset.train)
        train = Examples(inputs.train, labels[dataset.train], label_set(dataset), groups)
        test = Examples(inputs.test, labels[dataset.test], label_set(dataset))
        measure = plan.procedure.curve(labels[dataset.dev])
        with collect_notices() as notices:
            agent = inputs.agent(name)
            if isinstance(agent, Validating) and len(dataset.dev):
                dev = Examples(inputs.dev, labels[dataset.dev], label_set(dataset))
                agent = agent.with_validation(dev)
            # A slice copies nothing.
            rows: Ints | slice = slice(plan.sizes[-1])
            if plan.order != "file":
                rows = plan.half(repeat) if half else plan.subset(repeat)
            curve = measure(
                agent,
                train[rows],
                test,
                self._sizes(half),
                seed=plan.seed,
                repeat=repeat,
                on_size=lambda n: advance(n + _FIXED_COST),
                **({"skip_last": True} if skips else {}),
            )
        arrays = {name: array for name, array in vars(curve).items() if array is not None}
        return Entry(arrays, {"notices": notices})
