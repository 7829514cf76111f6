"""Predictions for labelled examples, each from a fit that did not see it.

Examples that would give each other's labels away, as a group or as copies, form a block and are
left out together.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.copies import joined
from lindley.core.errors import notify
from lindley.core.examples import Examples
from lindley.core.label_types import Scored, type_of
from lindley.core.protocols import Agent, Featured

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


def left_out(agent: Agent, examples: Examples, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Every example's `Scored.predictions` and `information`, from a fit without its group."""
    parts = [
        (each.rows, each.predictions, each.information) for each in _parts(agent, examples, rng)
    ]
    rows, predictions, information = map(np.concatenate, zip(*parts, strict=True))
    return predictions[order := rows.argsort()], information[order]


def _parts(agent: Agent, examples: Examples, rng: np.random.Generator) -> Iterator[Scored]:
    """The examples that the belief cannot leave out in closed form are left out in folds."""
    label_type, n = type_of(examples), len(examples)
    rest, n_folds = np.arange(n), 2 if n > _MANY else N_FOLDS
    is_closed = n <= _MANY and isinstance(agent, Featured)
    closed = is_closed and label_type.left_out(label_type.observe(agent, examples, rng), examples)
    if closed:
        yield closed
        rest = np.setdiff1d(rest, closed.rows)
        n_folds = math.ceil(2 * len(rest) / n)
    if not len(rest):
        return
    blocks = examples.blocks[rest]
    n_blocks, folds = len(np.unique(blocks)), np.full(n, -1)
    tied = blocks if n_blocks < len(rest) else None
    strata = np.unique(examples.labels[rest], axis=0, return_inverse=True)[1].ravel()
    folds[rest] = folds_of(strata, tied, min(n_folds, n_blocks), rng)
    for fold in np.unique(folds[rest]):
        rows, seen = np.flatnonzero(folds == fold), folds != fold
        belief, labels = label_type.observe(agent, examples[seen], rng), examples.labels[seen]
        for chunk in row_chunks(len(rows), examples.inputs[:1].size + examples.n_classes):
            yield replace(label_type.score(belief, examples[rows[chunk]], labels), rows=rows[chunk])
        del belief  # or two fits would be held at once
