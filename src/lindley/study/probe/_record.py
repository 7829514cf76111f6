"""What a run says of one column of labels: a part for each test set."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lindley.core.label_types import type_of
from lindley.core.units import Unit, per_nat
from lindley.datasets import describe_data, labels_of
from lindley.execution import Runtime
from lindley.store import Run
from lindley.study.probe._ablation import ablation_table
from lindley.study.probe._fitting import Fits
from lindley.study.probe._plan import ProbePlan
from lindley.study.probe._tables import ProbeTables


@dataclass(frozen=True, eq=False)
class Record:
    """Describes a plan and its results in the user's `unit`. `epsilon` is None for the default."""

    plan: ProbePlan
    provenance: Mapping[str, Any]
    epsilon: float | None
    unit: Unit

    @cached_property
    def parts(self) -> list[Run]:
        """The parts before any fit: enough to tell whether a folder holds the same study."""
        plan, parts = self.plan, []
        for test in plan.test_sets:
            data = describe_data(plan.on(test).dataset, self.unit) | {
                "source": plan.trained_on.source,
                "test": test.name,
                "test_source": test.source,
                "held_out": plan.holds_out and test == plan.trained_on,
            }
            parts.append(Run("probe", self._settings(), data, self.provenance, {}, [], {}))
        return parts

    def filled(self, fits: Fits, runtime: Runtime) -> Iterator[Run]:
        """The parts with their results."""
        plan = self.plan
        for part, (test, rows) in zip(self.parts, plan.test_sets.items(), strict=True):
            statistics = ProbeTables(
                plan.on(test), fits.on(rows), per_nat(self.unit), self._epsilon
            )
            tables = statistics.tables()
            tables |= plan.procedure.more_tables(tables["bands"])
            if plan.ablate:
                tables["ablation"] = ablation_table(plan.on(test), runtime, per_nat(self.unit))
            at_largest = tables["bands"].filter(n=plan.sizes[-1], measure="bayesian_mi")
            summary = {
                "bayesian_mi": at_largest.drop("measure").to_dicts(),
                "leads": tables["leads"].to_dicts(),
                "lengths": tables["lengths"].to_dicts(),
            }
            yield replace(part, summary=summary, tables=tables, arrays=statistics.arrays())

    @property
    def _epsilon(self) -> float | None:
        """No loss of a density is good enough in itself, so numbers have none."""
        dataset = self.plan.dataset
        most = type_of(dataset).entropy(labels_of(dataset, dataset.train))
        if self.epsilon is not None or most is None:
            return self.epsilon
        return per_nat(self.unit) * most / 2

    def _settings(self) -> dict[str, Any]:
        plan = self.plan
        return {
            "task": plan.dataset.task,
            "representations": [each.name for each in plan.representations],
            "agents": list(plan.agents),
            "sizes": list(plan.sizes),
            "repeats": int(plan.repeats),
            "order": plan.order,
            "preset": plan.procedure.preset,
            "given": None if plan.given is None else plan.given.name,
            "control": bool(plan.control),
            "pool": bool(plan.pool) or None,  # as in the runs that were saved without this setting
            "ablate": bool(plan.ablate) or None,
            "seed": int(plan.seed),
            "epsilon": self._epsilon,
            "unit": self.unit,
        }
