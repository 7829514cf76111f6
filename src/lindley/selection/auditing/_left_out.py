"""Predictions for labelled examples, each from a fit that did not see it.

Examples that would give each other's labels away, as a group or as copies, form a block and are
left out together.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from lindley.core.arrays import Bools, Ints, row_chunks
from lindley.core.copies import joined
from lindley.core.errors import notify
from lindley.core.examples import Examples
from lindley.core.label_types import AnyBelief, Scored, type_of
from lindley.core.protocols import Agent, Featured

Fitted: TypeAlias = Callable[[], AnyBelief] | None
"""Gives an agent's belief after all the examples, where the caller needs that fit anyway."""

N_FOLDS = 5
# Above this many examples, half of them are enough to learn from, so two folds will do.
_MANY = 20_000
_LARGEST_BLOCK_SHARE = 0.8
# With fewer distinct inputs than this, equal rows share a category and do not count as copies.
_FEWEST_INPUTS = 20


def blocks_of(groups: Ints | None, copies: Ints) -> Ints:
    """`[example]`, equal for examples that are linked by their groups or by being copies."""
    alone = np.arange(len(copies))
    groups = alone if groups is None else groups
    copies = copies if len(np.unique(copies)) >= _FEWEST_INPUTS else alone
    if _can_be_left_out(blocks := joined(groups, copies)):
        return blocks
    for kept, dropped, keys in (("groups", "copies", groups), ("copies", "groups", copies)):
        if _can_be_left_out(blocks := joined(keys, alone)):
            notify(
                "One group, or groups and copies, tie most rows together. So rows are left out "
                f"with their {kept}, but not with their {dropped}, and a wrong label that those "
                "share can go unseen."
            )
            return blocks
    notify("Most rows are copies and of one group, so each is left out on its own.")
    return alone


def _can_be_left_out(blocks: Ints) -> bool:
    return bool(np.bincount(blocks).max() <= _LARGEST_BLOCK_SHARE * len(blocks))


def folds_of(labels: Ints, groups: Ints | None, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each example's fold: whole groups at random if there are enough, or else stratified."""
    if groups is not None and len(names := np.unique(groups)) >= n_folds:
        return np.asarray(rng.permutation(len(names))[names.searchsorted(groups)] % n_folds)
    folds = np.empty(len(labels), dtype=np.intp)
    folds[np.lexsort((rng.random(len(labels)), labels))] = np.arange(len(labels)) % n_folds
    return folds


def without_each_fold(
    observe: Callable[[Examples], Any], examples: Examples, folds: Ints
) -> Iterator[tuple[Bools, Any]]:
    """Each fold's examples, and the belief after all others. Those of fold -1 are always seen."""
    for fold in np.unique(folds[folds >= 0]):
        yield folds == fold, observe(examples[folds != fold])


def cross_validated(
    agent: Agent, examples: Examples, rng: np.random.Generator, fitted: Fitted = None
) -> Iterator[Scored]:
    """Every example's prediction from a fit without its group, some examples at a time.

    Those that the belief cannot leave out in closed form are left out in folds.
    """
    label_type, n = type_of(examples), len(examples)
    observe = partial(label_type.observe, agent, rng=rng)
    rest, n_folds = np.arange(n), 2 if n > _MANY else N_FOLDS
    fitted = fitted or partial(observe, examples)
    is_closed = n <= _MANY and isinstance(agent, Featured)
    if is_closed and (closed := label_type.left_out(fitted(), examples)):
        yield closed
        rest = np.setdiff1d(rest, closed.rows)
        n_folds = math.ceil(2 * len(rest) / n)
    if not len(rest):
        return
    blocks = examples.blocks[rest]
    n_blocks, folds = len(np.unique(blocks)), np.full(n, -1)
    tied = blocks if n_blocks < len(rest) else None
    folds[rest] = folds_of(examples.labels[rest], tied, min(n_folds, n_blocks), rng)
    for unseen, belief in without_each_fold(observe, examples, folds):
        rows, seen = np.flatnonzero(unseen), examples.labels[~unseen]
        for chunk in row_chunks(len(rows), examples.inputs[:1].size + examples.n_classes):
            yield replace(label_type.score(belief, examples[rows[chunk]], seen), rows=rows[chunk])
        del belief  # or two fits would be held at once
