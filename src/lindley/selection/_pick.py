"""The one entry to every method."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from lindley.core.arrays import Ints, require_finite
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import NUMBERS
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
        classes: The label set; it may be empty while there are no labels. If it is empty and
            `labels` are floats, they are numbers, with NaN for none.
        method: One of `METHODS`.
        budget: How many rows to pick, beyond `chosen`.
        rng: The source of every random choice.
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
    numbers = labels.astype(np.float64) if labels.dtype.kind == "f" and not len(classes) else None
    if numbers is not None:
        record.require(NUMBERS, agent)
        labels, classes = np.where(np.isnan(numbers), UNLABELLED, 0), ("number",)
    chosen, withheld = (_checked_rows(each, len(inputs)) for each in (chosen, withheld))
    needs_labels = record.reads_labels or batch_size is not None
    _check_labels(labels, np.arange(len(inputs)) if needs_labels else chosen, len(inputs), classes)
    available = np.setdiff1d(np.arange(len(inputs)), np.r_[chosen, withheld])
    if needs_labels:
        if (labels == UNLABELLED).all():
            raise InputError(
                f"{method} picks among labelled examples here, and there are none. To choose "
                "what to label, use `select`."
            )
        available = available[labels[available] != UNLABELLED]
    budget = within_pool(budget, len(available))
    batch_size = batch_size or record.refit_every or budget
    pool = Pool(
        inputs=inputs,
        labels=labels,
        classes=tuple(classes),
        chosen=chosen,
        available=available,
        budget=budget,
        batch_size=batch_size,
        draws=draws,
        candidates=candidates,
        numbers=numbers,
    )
    picks = Picks(np.empty(budget, dtype=np.intp), np.empty(budget))
    for rank, (row, score) in enumerate(_stream(record, agent, pool, rng) if budget else ()):
        picks.rows[rank], picks.scores[rank] = row, score
        if on_pick is not None:
            on_pick()
    return picks


def _stream(method: Method, agent: Agent, pool: Pool, rng: np.random.Generator) -> PickStream:
    lacks_classes = method.needs_classes and pool.numbers is None and len(pool.classes) < 2
    if lacks_classes:
        notify(
            f"{method.name} needs at least two classes to tell apart, so these picks are random."
        )
    if lacks_classes or not method.needs_agent:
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


def _check_labels(labels: Ints, read: Ints, n_rows: int, classes: Sequence[str]) -> None:
    if labels.shape != (n_rows,) or labels.dtype.kind not in "iu":
        raise InputError(
            f"There are {n_rows} inputs, but labels of shape {labels.shape} and type "
            f"{labels.dtype}; give one integer for each, or {UNLABELLED} where there is none."
        )
    if len(wrong := read[(labels[read] < UNLABELLED) | (labels[read] >= len(classes))]):
        raise InputError(
            f"Row {wrong[0]} has the label {labels[wrong[0]]}, but labels must be positions in "
            f"the {len(classes)} classes, or {UNLABELLED} where there is none."
        )
