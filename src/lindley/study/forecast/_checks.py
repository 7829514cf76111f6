"""What a forecast can be asked for, and made from."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np

from lindley.agents import GP, Linear, resolve_agent
from lindley.core.errors import InputError, notify
from lindley.core.label_types import type_of
from lindley.core.protocols import Agent
from lindley.estimation import FEWEST_TO_FORECAST, Basis
from lindley.labelling import (
    Labels,
    undiscovered,
)
from lindley.models import why_not
from lindley.selection import method_named

_GROWTHS = (1.5, 2, 3, 4, 6, 8, 10)


def checked_learner(agent: str | Agent) -> tuple[str, Agent]:
    """The agent and its name, if it can predict left-out labels."""
    name, learner = resolve_agent(agent)
    if not isinstance(learner, GP | Linear):
        raise InputError(
            f"A forecast rests on calibrated predictions of left-out labels, which {name} does not "
            "give. Use gp or linear; with test data, probe measures the curve of any agent."
        )
    return name, learner


def check_method(method: str | None) -> None:
    """Refuse a method that cannot choose the labels to come."""
    if method is not None and method_named(method).reads_labels:
        raise InputError(
            f"{method} reads the label of each example that it considers, so it cannot choose the "
            "labels to come. Give --method variance or uniform."
        )
    if method not in (None, "uniform", "variance"):
        notify(f"The forecast takes the picks of {method} to be as good as those of variance.")


def count_labels(labels: Labels) -> int:
    """The number of labels in hand, if a forecast can be made from them."""
    dataset, counts = labels.dataset, labels.counts
    type_of(dataset).require_classes("A forecast of accuracy")
    n_labels, n_classes = sum(counts.values()), np.count_nonzero(list(counts.values()))
    if n_labels < FEWEST_TO_FORECAST or n_classes < 2:
        raise InputError(
            f"{dataset.name} has {n_labels:,} training label(s) of {n_classes} class(es), and a "
            f"forecast needs {FEWEST_TO_FORECAST} labels and two classes. Name a table's labels "
            "with --label, or give filled-in picks with --labels."
        )
    if doubt := undiscovered(counts):
        notify(f"{doubt} The forecast is rough until they are found.")
    return n_labels


def require_starting_point(basis: Basis) -> None:
    """Refuse labels that say nothing of the present accuracy. Few labels only widen the band."""
    if basis in (Basis.UNLIKE, Basis.SINGLETONS):
        raise InputError(f"There is no forecast without an estimate. {why_not(basis)}")


def checked_sizes(asked: Iterable[int] | None, n_labels: int, reach: int) -> list[int]:
    """The sizes in rising order, cut to the `reach`; with defaults if none is above `n_labels`."""
    sizes = list(asked) if isinstance(asked, Iterable) else [] if asked is None else [asked]
    if not all(isinstance(size, Integral) and int(size) >= 2 for size in sizes):
        raise InputError(f"The sizes are {asked!r}; give whole numbers from 2 up.")
    if far := [size for size in sizes if size > reach]:
        notify(
            f"A forecast goes up to ten times the {n_labels:,} labels in hand, while rows are left "
            f"to label, so it ends at {reach:,} and not at {max(far):,}."
        )
    if max(sizes, default=0) <= n_labels:
        sizes += [round(growth * n_labels) for growth in _GROWTHS]
    return sorted({min(int(size), reach) for size in sizes})
