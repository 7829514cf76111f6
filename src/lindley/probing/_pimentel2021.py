"""The sizes, curves and summaries of Pimentel & Cotterell 2021, as their code computes them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal
from lindley.core.protocols import Agent
from lindley.probing._curve import Curve, learning_curve

_N_SIZES = 50
_CONCENTRATION = 2.0
_DEGREE = 4  # Odd degrees bend the ends of the published curves downward.


def pimentel2021_sizes(n_examples: int) -> list[int]:
    """50 sizes up to `n_examples`: 1, 2, 3, … for as long as log-spaced ones would repeat."""
    if n_examples <= _N_SIZES:
        return list(range(1, n_examples + 1))
    start, sizes = 1, list[int]()
    while len(sizes) < _N_SIZES:
        spaced = np.geomspace(start, n_examples, _N_SIZES + 1 - start).round().astype(int)
        sizes = sorted({*range(1, start), *spaced.tolist()})
        start += _N_SIZES - len(sizes)
    return sizes


def pimentel2021_curve(
    agent: Agent,
    train: Examples,
    test: Examples,
    sizes: Sequence[int],
    *,
    dev_labels: Ints,
    seed: int = 0,
    repeat: int = 0,
    on_size: Callable[[int], None] | None = None,
) -> Curve:
    """`learning_curve` with the paper's label sets, and a marginal that adds 2 to each count.

    The label set at size n holds the labels of the first n training examples, of `test`, and
    `dev_labels`. The sizes that have one label set share their work. The code lengths are NaN,
    since a belief cannot encode a later label that its set lacks.
    """
    always = np.union1d(dev_labels, test.labels)
    parts, marginal_loss, guesses = [], [], []
    for known, run in groupby(sizes, lambda n: np.union1d(always, train.labels[:n]).tolist()):
        steps = list(run)
        seen, tested = _within(known, train[: steps[-1]]), _within(known, test)
        parts.append(
            learning_curve(agent, seen, tested, steps, seed=seed, repeat=repeat, on_size=on_size)
        )
        guesses.append(np.array(known)[parts[-1].guesses])
        marginal_loss += [
            -log_marginal(seen.labels[:n], len(known), _CONCENTRATION)[tested.labels] for n in steps
        ]
    return Curve(
        sizes=np.array(sizes),
        marginal_loss=np.stack(marginal_loss),
        loss=np.concatenate([part.loss for part in parts]),
        correct=np.concatenate([part.correct for part in parts]),
        code_length=np.full(len(sizes), np.nan),
        marginal_code_length=np.full(len(sizes), np.nan),
        guesses=np.concatenate(guesses),
        auroc=np.concatenate([np.asarray(part.auroc) for part in parts]),
    )


def pareto_envelope(values: ArrayLike) -> Floats:
    """The best of the values so far, along rising sizes (the lines of Figures 2 and 3).

    It is optimistic: it chooses among test results, so noise can only raise it.
    """
    return np.maximum.accumulate(np.asarray(values, dtype=np.float64))


def smoothed_curve(sizes: ArrayLike, values: ArrayLike) -> Floats:
    """The least-squares polynomial in log N, at each size (as in Figures 1 and 4).

    Its degree is 4, or less where there are fewer than three sizes for each coefficient. With
    fewer than six sizes the values come back as they are.
    """
    sizes, values = np.asarray(sizes), np.array(values, dtype=np.float64)
    if sizes.shape != values.shape or (sizes < 1).any():
        raise InputError("A smoothed curve needs one value for each size, and sizes from 1 up.")
    if (degree := min(_DEGREE, len(sizes) // 3 - 1)) < 1:
        return values
    return np.asarray(Polynomial.fit(np.log(sizes), values, degree)(np.log(sizes)))


def _within(known: Sequence[int], examples: Examples) -> Examples:
    """The same examples, with only the rising positions `known` as their label set."""
    classes = tuple(examples.classes[label] for label in known)
    return replace(examples, labels=np.searchsorted(known, examples.labels), classes=classes)
