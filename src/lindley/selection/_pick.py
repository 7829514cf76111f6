"""The one entry to every method."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lindley.core.arrays import Bools, Ints, require_finite
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import NUMBERS, LabelType, type_named
from lindley.core.protocols import Agent, with_pool
from lindley.selection._methods import Method, method_named
from lindley.selection._pool import PickStream, Pool
from lindley.selection._ranking import Picks, within_pool
from lindley.selection._refitting import on_features, refitting


def pick(
    agent: Agent,
    inputs: ArrayLike,
    labels: ArrayLike,
    classes: Sequence[str],
    *,
    method: str,
    budget: int,
    rng: np.random.Generator,
    label_type: str = "class",
    chosen: ArrayLike = (),
    withheld: ArrayLike = (),
    batch_size: int | None = None,
    draws: int = 100,
    candidates: int | None = None,
    on_pick: Callable[[], object] | None = None,
) -> Picks:
    """Choose `budget` rows for `agent` to learn from, best first.

    Args:
        agent: The learner. Its label-free steps are fitted on `inputs`, unless they already are.
        inputs: `[row, feature]`, perhaps memory-mapped.
        labels: `[row]`, positions in `classes`, or `UNLABELLED`. The `LABEL_AWARE` methods pick
            among the labelled rows. The others read no labels but those of `chosen`.
        classes: The distinct labels; there may be none yet. If there are none and `labels` are
            floats, they are numbers, with NaN for none.
        method: One of `METHODS`.
        budget: How many rows to pick, beyond `chosen`.
        rng: The source of every random choice.
        label_type: With `tags`, each of `classes` is a set of tags, such as `a;b` or a JSON list.
        chosen: The rows that the learner has already, or whose labels are on their way.
        withheld: Rows that the learner does not have, and may not pick.
        batch_size: Replay rounds of labelling: show the learner its picks' labels after each
            batch of this size. By default the label-free methods pick one batch, `csd` refits
            after every pick, and `batchcsd` after 5. `lift` always knows its picks' labels; it
            refits only a network, for new features, by default after 10.
        draws: How many posterior draws the methods that use them take.
        candidates: Consider no more than this many random rows for any one pick, to save time.
        on_pick: Called after each pick, to show progress.
    """
    record = method_named(method)
    for name, count in (("batch size", batch_size), ("number of candidates", candidates)):
        if count is not None and count < 1:
            raise InputError(f"The {name} is {count}; give a whole number from 1 up.")
    if draws < 2:
        raise InputError(f"The number of draws is {draws}; it takes at least 2 to disagree.")
    inputs, labels = np.asarray(inputs), np.asarray(labels)
    if labels.shape != (len(inputs),):
        raise InputError(f"There are {len(inputs)} inputs, but labels of shape {labels.shape}.")
    chosen, withheld = (_checked_rows(each, len(inputs)) for each in (chosen, withheld))
    needs_labels = record.reads_labels or batch_size is not None
    read = slice(None) if needs_labels else chosen
    kind, labels, has_label = _decoded(labels, tuple(classes), label_type, read)
    record.require(kind, agent)
    available = np.setdiff1d(np.arange(len(inputs)), np.r_[chosen, withheld])
    if needs_labels:
        if not has_label.any():
            raise InputError(
                f"{method} picks among labelled examples here, and there are none. To choose "
                "what to label, use `select`."
            )
        available = available[has_label[available]]
    budget = within_pool(budget, len(available))
    pool = Pool(
        inputs=inputs,
        labels=labels,
        has_label=has_label,
        label_type=kind,
        classes=kind.label_set(tuple(classes)),
        chosen=chosen,
        available=available,
        budget=budget,
        batch_size=batch_size or record.refit_every or budget,
        draws=draws,
        candidates=candidates,
    )
    if record.needs_two_classes and kind.is_discrete and len(classes) < 2:
        notify(f"{method} needs at least two classes to tell apart, so these picks are random.")
        record = method_named("uniform")
    picks = Picks(np.empty(budget, dtype=np.intp), np.empty(budget))
    for rank, (row, score) in enumerate(_stream(record, agent, pool, rng) if budget else ()):
        picks.rows[rank], picks.scores[rank] = row, score
        if on_pick is not None:
            on_pick()
    return picks


def _stream(method: Method, agent: Agent, pool: Pool, rng: np.random.Generator) -> PickStream:
    if not method.needs_agent:
        return ((row, np.nan) for row in rng.permutation(pool.available)[: pool.budget])
    require_finite(pool.inputs)
    agent = with_pool(agent, pool.inputs, rng)
    return (on_features if method.searches else refitting)(method, agent, pool, rng)


def _checked_rows(chosen: ArrayLike, n_rows: int) -> Ints:
    rows = np.asarray(chosen)
    if rows.size and (rows.ndim != 1 or rows.dtype.kind not in "iu"):
        raise InputError(f"The rows are {rows.dtype} of shape {rows.shape}; give row numbers.")
    if rows.size and not 0 <= rows.min() <= rows.max() < n_rows:
        raise InputError(
            f"The rows run from {rows.min()} to {rows.max()}, but there are {n_rows} rows, "
            "counted from 0."
        )
    return np.unique(rows).astype(np.intp)


def _decoded(
    labels: NDArray[Any], distinct: tuple[str, ...], label_type: str, read: Ints | slice
) -> tuple[LabelType, NDArray[Any], Bools]:
    """The labels' type, the labels as agents take them, and which of the rows `read` have one."""
    if labels.dtype.kind == "f" and not distinct:
        return NUMBERS, labels.astype(np.float64), ~np.isnan(labels)
    if labels.dtype.kind not in "iu":
        raise InputError(
            f"The labels are {labels.dtype}; give integers, with {UNLABELLED} where there is none."
        )
    known = np.full(len(labels), UNLABELLED)
    known[read] = labels[read]
    if len(wrong := np.flatnonzero((known < UNLABELLED) | (known >= len(distinct)))):
        raise InputError(
            f"Row {wrong[0]} has the label {known[wrong[0]]}, but labels must be positions in "
            f"the {len(distinct)} classes, or {UNLABELLED} where there is none."
        )
    kind = type_named(label_type)
    return kind, kind.decoded(known, distinct), known != UNLABELLED
