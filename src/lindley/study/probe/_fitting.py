"""A study's curves as units of work, each cached by itself."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from threading import Lock
from typing import NamedTuple, TypeAlias

import numpy as np

from lindley import probing
from lindley.agents import GP, Linear
from lindley.core import label_types
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import collect_notices
from lindley.core.examples import Examples
from lindley.core.limits import free_memory
from lindley.core.protocols import Agent, Validating, adapted, with_pool
from lindley.core.seeds import stream
from lindley.core.threads import whole_pool
from lindley.datasets import label_set
from lindley.execution import Advance, Runtime, WorkUnit, agent_key, code_digest
from lindley.probing import Arrays
from lindley.representations import require_room
from lindley.store import Entry
from lindley.study.probe import _plan
from lindley.study.probe._plan import CurveName, ProbePlan, Role, View

_CURVES = "curves"
# The overhead of a fit, counted in examples, so that the progress bar does not rush small sizes.
_FIXED_COST = 200
# Threads share a view's inputs and its adapted agents, so only one thread may make those.
_preparing = Lock()


Fits: TypeAlias = dict[CurveName, list[list[Arrays]]]
"""For each curve and repeat, the parts that follow each other along the steps: the sizes that it
fitted itself, a last size that it shares with the first repeat, and its random half."""


def run_plans(plans: Sequence[ProbePlan], runtime: Runtime) -> list[Fits]:
    """Each plan's curves, computed or from the cache."""
    fitting = _Fitting(plans)
    tasks, units = zip(*fitting.units(), strict=True)
    jobs = min(runtime.local_jobs, len(units))
    needs = [
        require_room(plan.dataset, view.parts, agent, plan.sizes, jobs=jobs, pool=plan.pool)
        for plan in (plans if jobs else ())
        for view, agent in product(plan.views, plan.agents.values())
    ]
    for plan in plans:
        _extract_vectors(plan)
    # With workers, this process computes only after one has died, perhaps for lack of memory.
    are_thread_safe = all(isinstance(agent, GP | Linear) for agent in plans[0].agents.values())
    at_once = int(free_memory() / 2 / max(needs)) if jobs == 1 and are_thread_safe else 1
    entries = runtime.run(_CURVES, fitting.compute, units, "Fitting", most_at_once=at_once)
    fits: list[Fits] = [{} for _ in plans]
    for task, entry in zip(tasks, entries, strict=True):
        plan = plans[task.plan]
        name = (plan.views[task.view].parts[-1].name, task.agent, task.role)
        repeats = fits[task.plan].setdefault(name, [[] for _ in range(plan.repeats)])
        repeats[task.repeat].append(entry.arrays)
        if len(entry.arrays.get("loss", ())) < len(task.sizes(plan)):
            repeats[task.repeat].append({key: each[-1:] for key, each in repeats[0][0].items()})
    return fits


def _extract_vectors(plan: ProbePlan) -> None:
    """All that the curves need, in one pass."""
    used = np.r_[plan.dataset.train, plan.dataset.test]
    if any(isinstance(agent, Validating) for agent in plan.agents.values()):
        used = np.r_[used, plan.dataset.dev]
    for view in plan.views:
        view.parts[-1].prepare(used)


class _Task(NamedTuple):
    """One repeat of one curve, or with `half` its fit on a random half."""

    view: int
    plan: int
    agent: str
    role: Role
    half: bool
    repeat: int

    def sizes(self, plan: ProbePlan) -> Sequence[int]:
        return [plan.half_size] if self.half else plan.sizes

    def skips_last(self, plan: ProbePlan) -> bool:
        return self.repeat > 0 and not self.half and plan.shares_full_size(self.agent, self.role)


class _Inputs:
    """The vectors of a view, and the agents that have been adapted to them."""

    def __init__(self, plan: ProbePlan, view: View) -> None:
        self._plan, self._parts, self._minor_block = plan, view.parts, view.minor_block
        self._adapted: dict[str, Agent] = {}
        self.train, self.test = map(_shared, self._with_training(plan.dataset.test))

    @cached_property
    def dev(self) -> Floats:
        """Read on demand, since only an adapted agent can tell whether it needs a dev split."""
        dev, is_joined = self._plan.dataset.dev, len(self._parts) > 1
        return _shared(self._with_training(dev)[1] if is_joined else self._parts[0].inputs(dev))

    def agent(self, name: str) -> Agent:
        if name not in self._adapted:
            plan, prepare = self._plan, with_pool if self._plan.pool else adapted
            rng, first = stream(plan.seed, "adapt"), self._parts[0]
            agent = prepare(plan.agents[name], first.vectors_in(self.train), rng, self._minor_block)
            self._adapted[name] = first.informing(agent)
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
    """A process holds one view's inputs at a time, for all label columns with the same splits."""

    def __init__(self, plans: Sequence[ProbePlan]) -> None:
        self._plans = plans
        self._splits = [digest(p.dataset.train, p.dataset.test, p.dataset.dev) for p in plans]
        self._loaded: dict[str, _Inputs] = {}

    def units(self) -> Iterator[tuple[_Task, WorkUnit]]:
        """Each task with its unit, view by view."""
        agent_keys = {name: agent_key(agent) for name, agent in self._plans[0].agents.items()}
        code = code_digest(probing.__name__, label_types.__name__, _plan.__name__, __name__)
        for task in sorted(self._tasks(), key=lambda task: task.view):
            plan = self._plans[task.plan]
            dataset, view = plan.dataset, plan.views[task.view]
            sizes, skips_last = task.sizes(plan), task.skips_last(plan)
            key = agent_keys[task.agent] and digest(
                [dataset.digest, [each.stop for each in plan.test_sets.values()]],
                view.key,
                agent_keys[task.agent],
                [task.role == "control", task.half, task.repeat, sizes, skips_last],
                [plan.order, plan.seed, plan.procedure.preset, plan.pool],
                code,
            )
            cost = sum(n + _FIXED_COST for n in sizes[: len(sizes) - skips_last])
            title = " with ".join(part.name for part in reversed(view.parts))
            description = f"{dataset.name} {dataset.task}: {title}, {task.agent}"
            yield task, WorkUnit((task,), key, cost, description)

    def _tasks(self) -> Iterator[_Task]:
        for at, plan in enumerate(self._plans):
            halves = (False, True) if plan.needs_halves(plan.sizes[-1]) else (False,)
            for view, (_, roles) in enumerate(plan.views):
                for each in product(plan.agents, roles, halves, range(plan.repeats)):
                    yield _Task(view, at, *each)

    def _inputs(self, task: _Task) -> _Inputs:
        plan = self._plans[task.plan]
        view = plan.views[task.view]
        key = digest(self._splits[task.plan], view.key)
        if key not in self._loaded:
            self._loaded.clear()
            self._loaded[key] = _Inputs(plan, view)
        return self._loaded[key]

    def compute(self, task: _Task, advance: Advance) -> Entry:
        with _preparing:
            plan, inputs = self._plans[task.plan], self._inputs(task)
        dataset, labels = plan.dataset, plan.labels(task.repeat, control=task.role == "control")
        classes, groups = label_set(dataset), dataset.groups_of(dataset.train)
        train = Examples(inputs.train, labels[dataset.train], classes, groups)
        test = Examples(inputs.test, labels[dataset.test], classes)
        measure = plan.procedure.curve(
            labels[dataset.dev],
            test_sets=list(plan.test_sets.values()),
            skip_last=task.skips_last(plan),
        )
        with collect_notices() as notices:
            with _preparing, whole_pool():
                agent = inputs.agent(task.agent)
            if isinstance(agent, Validating) and len(dataset.dev):
                agent = agent.with_validation(Examples(inputs.dev, labels[dataset.dev], classes))
            # In file order the rows are a slice, which copies no vectors.
            rows: Ints | slice = slice(plan.sizes[-1])
            if plan.order != "file":
                rows = plan.half(task.repeat) if task.half else plan.subset(task.repeat)
            curve = measure(
                agent,
                train[rows],
                test,
                task.sizes(plan),
                seed=plan.seed,
                repeat=task.repeat,
                on_size=lambda n: advance(n + _FIXED_COST),
            )
        return Entry(curve, {"notices": notices})
