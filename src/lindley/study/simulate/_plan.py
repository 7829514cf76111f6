"""The trials that a simulation needs, each a unit of work that is cached by itself."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property, partial
from operator import itemgetter
from typing import TypeAlias, get_args

import numpy as np

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.digests import digest
from lindley.core.errors import InputError, collect_notices, unknown_name
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.label_types import type_of
from lindley.core.protocols import Agent, Validating, with_pool
from lindley.core.seeds import stream
from lindley.datasets import Dataset, examples_of
from lindley.execution import Advance, Runtime, WorkUnit, agent_key, code_digest
from lindley.representations import Representation, WithPriors
from lindley.selection import method_named, pick, suspects
from lindley.store import Cache, Entry
from lindley.study.simulate._presets import SimulationPreset, paper_validation

_TRIALS = "trials"


@dataclass(frozen=True, kw_only=True)
class Rounds:
    """How labels are acquired and how often the learner is tested; see `simulate`."""

    trials: int
    budget: int
    batch_size: int
    initial: int
    label_noise: float
    every: int
    draws: int
    candidates: int | None
    clean: bool
    preset: SimulationPreset | None
    seed: int

    def __post_init__(self) -> None:
        if self.preset not in (None, *get_args(SimulationPreset)):
            raise unknown_name("preset", str(self.preset), get_args(SimulationPreset))
        for name in ("trials", "budget", "batch_size", "every"):
            if (count := getattr(self, name)) < 1:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} is {count}; give a whole number from 1 up.")
        if not 0 <= self.initial < self.budget:
            raise InputError(
                f"The initial set has {self.initial} labels, and the budget of {self.budget} "
                f"counts it; give from 0 to {self.budget - 1}."
            )
        if not 0 <= self.label_noise < 1:
            raise InputError(
                f"The label noise is {self.label_noise}; give a share below 1, such as 0.2."
            )


@dataclass(frozen=True, eq=False)
class Trial:
    """One method's run.

    Attributes:
        rows: The picks, as positions in the training split, without the initial set.
        scores: What the method made of each, in nats.
        figures: `[size, figure]`, the type's `headline` on the test split, at the plan's `sizes`.
        loss: The mean log loss there, in nats.
        counts: `[3, class]`, those of `ClassFigures` at the budget.
        dropped: The positions that cleaning took out of the pool, most suspect first.
    """

    rows: Ints
    scores: Floats
    figures: Floats
    loss: Floats
    counts: Floats
    dropped: Ints


Trials: TypeAlias = dict[tuple[str, int], Trial]
"""By method and trial."""


@dataclass(frozen=True, eq=False)
class SimulationPlan:
    """Everything that determines a simulation. All methods share a trial's start and labels."""

    dataset: Dataset
    representation: Representation
    agent: Agent
    methods: Sequence[str]
    rounds: Rounds
    fixed_initial: Ints | None = None

    @property
    def sizes(self) -> list[int]:
        """The numbers of labels at which the learner is tested; with priors, from 0 on."""
        rounds, has_priors = self.rounds, isinstance(self.representation, WithPriors)
        steps = range(rounds.initial, rounds.budget, rounds.batch_size * rounds.every)
        return [*(n for n in steps if n or has_priors), rounds.budget]

    def initial(self, trial: int) -> Ints:
        """The positions in the training split that a trial starts with."""
        if self.fixed_initial is not None:
            return self.fixed_initial
        order = stream(self.rounds.seed, "initial", trial).permutation(len(self.dataset.train))
        return order[~np.isin(order, self.validation)][: self.rounds.initial]

    @cached_property
    def validation(self) -> Ints:
        """The positions in the training split that the preset keeps for stopping early."""
        rounds = self.rounds
        return paper_validation(self.dataset, rounds.seed) if rounds.preset else np.arange(0)

    def labels(self, trial: int) -> Ints:
        """The training labels, of which a share have been changed to another at random."""
        rng, n_classes = stream(self.rounds.seed, "noise", trial), len(self.dataset.classes)
        labels = self.dataset.labels[self.dataset.train]
        wrong = rng.permutation(len(labels))[: round(self.rounds.label_noise * len(labels))]
        labels[wrong] = (labels[wrong] + rng.integers(1, n_classes, len(wrong))) % n_classes
        return labels

    def with_labels(self, labels: Ints) -> Dataset:
        """The data set with those training labels."""
        everywhere = self.dataset.labels.copy()
        everywhere[self.dataset.train] = labels
        return replace(self.dataset, labels=everywhere)

    def key(self, method: str, trial: int) -> str | None:
        """A trial's place in the cache; None if the agent's results cannot be cached."""
        settings = asdict(self.rounds) | {"sizes": self.sizes, "trials": None}
        if not method_named(method).needs_agent:  # These make no difference to its picks.
            settings |= dict.fromkeys(("batch_size", "every", "draws", "candidates"))
        return self._key(settings, self.fixed_initial, method, trial)

    def compute(self, method: str, trial: int, advance: Advance) -> Entry:
        """Run one trial, advancing by 1 after each pick and each test."""
        rounds, inputs, on_step = self.rounds, self._inputs[0], partial(advance, 1)
        with collect_notices() as notices:
            initial, labels = self.initial(trial), self.labels(trial)
            labels[self.validation] = UNLABELLED
            dropped = self._dropped(labels, trial) if rounds.clean else np.arange(0)
            labels[dropped] = UNLABELLED
            agent, noisy = self._learner(trial), self.with_labels(labels)
            picks = pick(
                agent,
                inputs,
                labels,
                noisy.classes,
                label_type=noisy.label_type,
                method=method,
                budget=rounds.budget - rounds.initial,
                rng=stream(rounds.seed, "pick", method, trial),
                chosen=initial,
                batch_size=rounds.batch_size,
                draws=rounds.draws,
                candidates=rounds.candidates,
                on_pick=on_step,
            )
            rows = np.concatenate([initial, picks.rows])
            examples = examples_of(noisy, noisy.train[rows], inputs[rows])
            results = self._tested(agent, examples, trial, on_step)
        return Entry(asdict(Trial(*picks, *results, dropped)), {"notices": notices})

    def _key(self, *parts: object) -> str | None:
        if (agent := agent_key(self.agent)) is None:
            return None
        code = code_digest("lindley.selection", "lindley.core.label_types", __name__)
        return digest(
            self.dataset.digest, self.representation.key, self.validation, agent, parts, code
        )

    def _learner(self, trial: int) -> Agent:
        """Adapting anew lets the trials' spread cover the agent's own randomness."""
        inputs, rows = self._inputs[0], self.validation
        rng, vectors = stream(self.rounds.seed, "adapt", trial), self.representation
        agent = with_pool(self.agent, vectors.vectors_in(inputs), rng, vectors.minor_block)
        agent = vectors.informing(agent)
        if not (len(rows) and isinstance(agent, Validating)):
            return agent
        labels = self.labels(trial)[rows]
        return agent.with_validation(Examples(inputs[rows], labels, self.dataset.classes))

    def _dropped(self, labels: Ints, trial: int) -> Ints:
        """What cleaning takes out of the pool. The initial set stays."""
        # Without noise all trials have the same labels, so one ensemble serves them all.
        number = trial if self.rounds.label_noise else 0

        def compute() -> Entry:
            rng = stream(self.rounds.seed, "clean", number)
            learner, classes = self._learner(number), self.dataset.classes
            groups = self.dataset.groups_of(self.dataset.train)
            found = suspects(learner, self._inputs[0], labels, classes, rng=rng, groups=groups)
            return Entry({"rows": found.rows}, {})

        key = self._key("clean", labels, self.rounds.seed, number)
        description = f"{self.dataset.name} {self.dataset.task}: cleaning"
        entry = Cache().fetch(_TRIALS, key, compute, description) if key else compute()
        rows = entry.arrays["rows"]
        dropped = np.extract(~np.isin(rows, self.initial(trial)), rows)
        if (n_left := np.count_nonzero(labels != UNLABELLED) - len(dropped)) < self.rounds.budget:
            raise InputError(
                f"The budget is {self.rounds.budget:,}, but cleaning leaves only {n_left:,} rows. "
                "Lower it, or leave out --clean."
            )
        return dropped

    def _tested(
        self, agent: Agent, examples: Examples, trial: int, on_step: Callable[[], None]
    ) -> tuple[Floats, Floats, Floats]:
        label_type, sizes = type_of(examples), self.sizes
        test = examples_of(self.dataset, self.dataset.test, self._inputs[1])
        figures, loss = [], []
        # An agent may hold the predictions for all the sizes of one call at once.
        for chunk in row_chunks(len(sizes), len(test) * examples.n_classes // 4):
            rngs = [stream(self.rounds.seed, "fit", trial, n) for n in sizes[chunk]]
            for _, scored in label_type.score_nested(agent, examples, sizes[chunk], test, rngs):
                on_step()
                figures.append(itemgetter(*label_type.headline)(scored.figures()))
                loss.append(-scored.log_likelihood.mean(dtype=np.float64))
        return np.array(figures), np.array(loss), np.array(astuple(scored.by_class))

    @cached_property
    def _inputs(self) -> tuple[Floats, Floats]:
        inputs = self.representation.inputs
        return inputs(self.dataset.train), inputs(self.dataset.test)


def run_trials(plan: SimulationPlan, runtime: Runtime) -> Trials:
    """Every method's trials, computed or from the cache."""
    plan.representation.prepare(np.concatenate([plan.dataset.train, plan.dataset.test]))
    steps = plan.rounds.budget - plan.rounds.initial + len(plan.sizes)
    description = f"{plan.dataset.name} {plan.dataset.task}: {plan.representation.name}"
    pairs = [(method, trial) for method in plan.methods for trial in range(plan.rounds.trials)]
    units = [WorkUnit(pair, plan.key(*pair), steps, description) for pair in pairs]
    entries = runtime.run(_TRIALS, plan.compute, units, "Simulating")
    return {pair: Trial(**entry.arrays) for pair, entry in zip(pairs, entries, strict=True)}
