"""Picks from a workspace's pool. Rows are positions among the training examples."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.examples import Examples
from lindley.core.origins import Origin
from lindley.core.protocols import Agent, Belief, Featured
from lindley.core.seeds import stream
from lindley.datasets import label_set
from lindley.labelling._checks import are_checks, draw_checks
from lindley.labelling._workspace import Workspace
from lindley.selection import ENSEMBLE_SIZE, Picks, Suspects, find, method_named, pick, suspects

_DRAWS = 100


def origin_of(method: str) -> Origin:
    """That of the rows which `method` chooses."""
    return Origin.PICKED if method_named(method).needs_agent else Origin.RANDOM


def next_rows(workspace: Workspace, method: str, budget: int, checks: float) -> tuple[Picks, Ints]:
    """The rows to label next, and the `Origin` of each. The share `checks` is drawn at random."""
    is_open, origin = ~workspace.labels.asked, origin_of(method)
    if origin is Origin.RANDOM or budget > is_open.sum() or not checks:
        picks = _next_picks(workspace, method, budget)
        return picks, np.full(len(picks.rows), origin)
    is_check = are_checks(int(np.sum(~is_open)), budget, checks)
    rows, scores = np.empty(budget, np.intp), np.full(budget, np.nan)
    if n_picks := int(np.sum(~is_check)):
        picks = _next_picks(workspace, method, n_picks)
        rows[~is_check], scores[~is_check], is_open[picks.rows] = picks.rows, picks.scores, False
    rows[is_check] = draw_checks(is_open, budget - n_picks, workspace.learner.seed)
    return Picks(rows, scores), np.where(is_check, Origin.RANDOM, origin)


def kept_picks(workspace: Workspace, method: str, budget: int, batch_size: int | None) -> Picks:
    """The rows most worth keeping: among the labelled ones, if there are any."""
    n_candidates = len(workspace.labels.labelled) or len(workspace.dataset.train)
    _require(workspace, method, min(budget, n_candidates) * _refits(method))
    agent = workspace.learner.agent
    return _pick(workspace, agent, method, budget, n_candidates, batch_size=batch_size)


def likeliest_rows(workspace: Workspace, wanted: str, budget: int) -> Picks:
    """The open rows that are likeliest to have the `wanted` class or tag."""
    labels, learner = workspace.labels, workspace.in_closed_form().learner
    assert isinstance(learner.agent, Featured)
    seen, has_it = labels.labelled, labels.have(wanted)
    # The checks steer nothing, unless one of them is the only example to go by.
    if has_it[~labels.held_back].any() or not has_it.any():
        seen = seen[~labels.held_back[seen]]
    is_wanted, available = has_it[seen], np.flatnonzero(~labels.asked)
    guessed = learner.priors.chance_of(wanted, labels.dataset.train)
    agent, inputs, rng = learner.agent, learner.inputs, stream(learner.seed, "find")
    return find(agent, inputs, seen, is_wanted, available, budget=budget, rng=rng, guessed=guessed)


def rows_to_drop(workspace: Workspace) -> Suspects:
    """The rows that cleaning drops, other than those that a person has checked."""
    workspace.label_type.require_classes("--clean")
    dataset, learner = workspace.dataset, workspace.learner
    learner.prepare(len(dataset.train), len(dataset.classes))
    agent = learner.agent
    with learner.runtime.bar("Cleaning", ENSEMBLE_SIZE) as advance:
        found = suspects(
            agent,
            learner.inputs,
            workspace.labels.codes,
            dataset.classes,
            rng=stream(learner.seed, "clean"),
            groups=dataset.groups_of(dataset.train),
            on_fit=lambda: advance(1),
        )
    is_open = ~workspace.labels.confirmed[found.rows]
    return Suspects(found.rows[is_open], found.scores[is_open], found.suggested[is_open])


@dataclass(frozen=True)
class _Fitted:
    """An agent for one batch, whose fit to the labels in hand has been made already."""

    belief: Belief

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> Belief:
        return self.belief


def _next_picks(workspace: Workspace, method: str, budget: int) -> Picks:
    """The open rows most worth labelling, for a learner that has not seen the checks."""
    withheld, n_open = (
        np.flatnonzero(workspace.labels.held_back),
        int(np.sum(~workspace.labels.asked)),
    )
    workspace = workspace.with_labels(workspace.labels.for_picking())
    chosen = np.flatnonzero(workspace.labels.asked)
    _require(workspace, method, len(chosen) + len(withheld))
    agent = workspace.learner.agent
    if _refits(method) and isinstance(agent, Featured) and workspace.labels.n_distinct > 1:
        agent = _Fitted(cast(Belief, workspace.belief))
    return _pick(workspace, agent, method, budget, n_open, chosen=chosen, withheld=withheld)


def _refits(method: str) -> bool:
    return method_named(method).needs_agent and not method_named(method).searches


def _require(workspace: Workspace, method: str, n_labels: int) -> None:
    record, learner = method_named(method), workspace.learner
    record.require(workspace.label_type, learner.settings)
    draws = _DRAWS * (record.needs_draws and record.needs_agent)
    learner.prepare(n_labels, len(label_set(workspace.dataset)), draws)


def _pick(
    workspace: Workspace, agent: Agent, method: str, budget: int, n_candidates: int, **options: Any
) -> Picks:
    dataset, learner = workspace.dataset, workspace.learner
    with learner.runtime.bar("Picking", min(budget, n_candidates)) as advance:
        return pick(
            agent,
            learner.inputs,
            workspace.labels.codes,
            dataset.classes,
            label_type=dataset.label_type,
            method=method,
            budget=budget,
            rng=stream(learner.seed, "pick", n_candidates),
            draws=_DRAWS,
            on_pick=lambda: advance(1),
            **options,
        )
