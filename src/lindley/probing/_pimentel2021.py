"""The sizes, curves and summaries of Pimentel & Cotterell 2021, as their code computes them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal
from lindley.core.protocols import Agent
from lindley.probing._curve import Arrays, curve_on_test_sets

_N_SIZES = 50
_PSEUDO_COUNT = 2.0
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
    **how: Any,
) -> Arrays:
    """`curve_on_test_sets` with the paper's label sets, and a marginal that adds 2 to each count.

    The label set at size n holds the labels of the first n training examples, of `test`, and
    `dev_labels`. The sizes that have one label set share their work. The code lengths are NaN,
    since a belief cannot encode a later label that its set lacks.
    """
    always, parts = np.union1d(dev_labels, test.labels), []
    for known, run in groupby(sizes, lambda n: np.union1d(always, train.labels[:n]).tolist()):
        steps = list(run)
        seen, tested = _within(known, train[: steps[-1]]), _within(known, test)
        part = curve_on_test_sets(agent, seen, tested, steps, **how)
        losses = np.stack(
            [-log_marginal(seen.labels[:n], len(known), _PSEUDO_COUNT) for n in steps]
        )
        by_label = np.zeros((*part["by_label"].shape[:-1], train.n_classes))
        by_label[..., known] = part["by_label"]
        by_label[:, 0, 0, known] = losses
        parts.append(
            {name: part[name] for name in ("loss", "correct", "auroc")}
            | {"marginal_loss": losses[:, tested.labels], "by_label": by_label}
            | {"guesses": np.array(known)[part["guesses"]]}
        )
    codes = dict.fromkeys(("code_length", "marginal_code_length"), np.full(len(sizes), np.nan))
    return codes | {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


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
