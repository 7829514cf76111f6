"""The protocol of Kirsch & Gal 2021, which is the one preset of a simulation."""

from dataclasses import replace
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.datasets import Dataset

SimulationPreset: TypeAlias = Literal["kirsch2021"]

# At most 120 epochs of 1,024 rows in batches of 64, with a patience of 20.
_TRAINING: dict[str, Any] = {"steps": 120 * 16, "epochs": 0, "patience": 20 * 16}
_DROPOUT_AGENTS = ("lenet", "resnet18", "dropout-mlp")
_N_VALIDATION = 1024
_MOST_VALIDATION = 0.2
_INITIAL_PER_CLASS = 2
_MNIST_SIZE = 60_000
_MNIST_INITIAL = (
    *(51348, 49110, 8222, 28130, 13484, 47685, 3938, 59930, 49196, 19427),
    *(4601, 49922, 45635, 35684, 3579, 7621, 8465, 33959, 27521, 27015),
)


def with_paper_training(name: str, agent: Agent) -> Agent:
    """The built-in agent of that name, stopping early as in the paper if it is a network."""
    return cast(Agent, replace(cast(Any, agent), **_TRAINING)) if name in _DROPOUT_AGENTS else agent


def paper_initial(dataset: Dataset, seed: int) -> Ints:
    """Two training positions of each class, for all trials: on MNIST, the authors' own."""
    labels = dataset.labels[dataset.train]
    if len(labels) == _MNIST_SIZE:
        rows = np.array(_MNIST_INITIAL)
        counts = np.bincount(labels[rows], minlength=len(dataset.classes))
        if (counts == _INITIAL_PER_CLASS).all():
            return rows
    order = stream(seed, "initial").permutation(len(labels))
    return np.concatenate(
        [order[labels[order] == label][:_INITIAL_PER_CLASS] for label in np.unique(labels)]
    )


def paper_validation(dataset: Dataset, seed: int) -> Ints:
    """1,024 training positions that leave the pool; of small data, a fifth."""
    n_train = len(dataset.train)
    others = np.setdiff1d(np.arange(n_train), paper_initial(dataset, seed))
    size = min(_N_VALIDATION, int(_MOST_VALIDATION * n_train))
    return np.sort(stream(seed, "validation").permutation(others)[:size])
