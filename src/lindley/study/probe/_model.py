"""The probe behind one of a study's curves, as a model to save."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from lindley.core.errors import InputError, unknown_name
from lindley.core.label_types import AnyBelief
from lindley.core.seeds import stream
from lindley.execution import Runtime
from lindley.labelling import Labels, Learner, Workspace, model_of
from lindley.models import Model
from lindley.probing import Order, ordering
from lindley.representations import Representation, WithPriors
from lindley.study.probe._ablation import erasure_of
from lindley.study.probe._plan import ProbePlan

_Choice = TypeVar("_Choice")


@dataclass(frozen=True, eq=False)
class ProbeFitter:
    """A finished study's plans, one for each label column, from which a probe is fitted again."""

    plans: Sequence[ProbePlan]
    notices: Sequence[str]

    def __call__(
        self, layer: int | None, rep: str | None, agent: str | None, label: str | None
    ) -> Model:
        """As `Result.model`."""
        plan = _chosen("label", label, {each.dataset.task: each for each in self.plans})
        name = _chosen("agent", agent, {each: each for each in plan.agents})
        representation = _representation(plan.representations, layer, rep)
        names = list(plan.test_sets)
        dataset = plan.on(plan.trained_on if plan.trained_on in names else names[0]).dataset
        settings, runtime = plan.agents[name], Runtime(progress=False)
        learner = Learner(dataset, representation, name, settings, plan.seed, runtime, plan.pool)
        if isinstance(representation, WithPriors):
            learner = replace(learner, rep=representation.alone, priors=representation.priors)
        workspace = Workspace(Labels.of(dataset), learner)
        model = model_of(workspace, _belief(workspace, plan.order), {}, plan.unit, self.notices)
        return replace(model, erasure=erasure_of(plan, representation))


def _belief(workspace: Workspace, order: Order) -> AnyBelief:
    """The belief of a study's first repeat, after all the training examples."""
    n, seed = len(workspace.examples), workspace.learner.seed
    groups = workspace.dataset.groups_of(workspace.labels.examples)
    examples = replace(workspace.examples, groups=groups)[ordering(n, order, seed, 0)]
    return workspace.label_type.observe(workspace.agent, examples, stream(seed, "fit", 0, n))


def _representation(
    among: Sequence[Representation], layer: int | None, rep: str | None
) -> Representation:
    if rep is not None:
        named = [each for each in among if rep in (each.name, each.model)]
        if not named:
            raise unknown_name("representation", rep, (each.name for each in among))
        among = named
    layers = ", ".join(map(str, sorted({each.layer for each in among if each.layer is not None})))
    if layer is not None:
        among = [each for each in among if each.layer == layer]
        if not among:
            remedy = f"Choose from: {layers}." if layers else "Name a representation with rep=."
            raise InputError(f"This run has no layer {layer!r}. {remedy}")
    if len(among) > 1 and among[0].model and len({each.model for each in among}) == 1:
        raise InputError(f"This run has several layers; give layer=, one of: {layers}.")
    return _chosen("rep", None, {each.name: each for each in among})


def _chosen(keyword: str, name: str | None, choices: Mapping[str, _Choice]) -> _Choice:
    if name is None and len(choices) > 1:
        raise InputError(f"This run has several; give {keyword}=, one of: {', '.join(choices)}.")
    if name is not None and name not in choices:
        raise unknown_name(keyword, name, choices)
    return choices[next(iter(choices)) if name is None else name]
