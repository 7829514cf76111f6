"""The probe of Pimentel & Cotterell 2021: a perceptron at its MAP weights, stopped early."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from lindley.agents.networks._belief import PointBelief
from lindley.agents.networks._modules import PaperPerceptron
from lindley.agents.networks._torch import seeded, usable_device
from lindley.agents.networks._training import (
    Batch,
    EarlyStopping,
    as_batch,
    train,
    usable_validation,
)
from lindley.core.errors import InputError, notify, unknown_name
from lindley.core.examples import Examples
from lindley.core.scaling import Scaling

Prior: TypeAlias = Literal["decay", "gaussian"]

_BATCH_SIZE = 2048
_CHECK_EVERY = 100
_LEAST_FALL = 0.02 * math.log(2)
_PRIOR_DEVIATION = 10.0


class Architecture(NamedTuple):
    """The widths of the hidden layers, and the dropout rate on the input and after each ReLU."""

    hidden: tuple[int, ...]
    dropout: float

    @classmethod
    def sample(cls, rng: np.random.Generator) -> Self:
        """0 to 2 layers, the first 32 to 1,024 wide and the second half that; dropout up to 0.5."""
        depth, width = rng.integers(3), int(2 ** rng.uniform(5, 10))
        return cls((width, width // 2)[:depth], int(rng.integers(51)) / 100)


@dataclass(frozen=True, kw_only=True)
class PaperMLP:
    """The paper's agent (eq. 28). It is one network, so it has no draws, and inputs are not scaled.

    `probe` gives it the data's dev split to stop early on, and its results then say so.

    Attributes:
        architecture: One for all fits, or one for each number of examples. By default each fit
            samples its own, which all representations of a study share.
        prior: `decay` is AdamW's default weight decay, as in the authors' code; `gaussian` is the
            Normal(0, 10²) of their text.
        patience: Training ends this many steps after the validation loss last fell by 0.02 bits;
            without validation data, after this many steps.
        device: A torch device, such as `cuda`.
    """

    architecture: Architecture | Mapping[int, Architecture] | None = None
    prior: Prior = "decay"
    patience: int = 1000
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.prior not in get_args(Prior):
            raise unknown_name("prior", self.prior, get_args(Prior))
        if not self.patience > 0:
            raise InputError(f"`patience` is {self.patience}; give a positive number of steps.")
        if (given := self.architecture) is not None:
            for each in given.values() if isinstance(given, Mapping) else [given]:
                _check_architecture(each)
        usable_device(self.device)

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> PointBelief:
        """A new network, trained for `patience` steps; with no examples, the belief is uniform."""
        notify(
            f"paper-mlp has no dev split to stop early on, so it trains for {self.patience:,} "
            "steps, and may be more overconfident than in the paper."
        )
        return _fit(self, examples, None, rng)

    def with_validation(self, validation: Examples, /) -> "StoppedEarly":
        """This agent, keeping the weights that do best on `validation`."""
        return StoppedEarly(self, validation)

    def architecture_at(self, n: int, rng: np.random.Generator) -> Architecture:
        """The architecture that a fit on `n` examples with this generator has."""
        if self.architecture is None:
            return Architecture.sample(rng)
        if not isinstance(self.architecture, Mapping):
            return self.architecture
        if n not in self.architecture:
            raise InputError(
                f"paper-mlp has architectures for the sizes {sorted(self.architecture)}, but none "
                f"for {n}. Add one, or ask for those sizes."
            )
        return self.architecture[n]


@dataclass(frozen=True, eq=False)
class StoppedEarly:
    """A `PaperMLP` with its validation data."""

    settings: PaperMLP
    validation: Examples

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> PointBelief:
        validation = usable_validation(self.validation, examples.classes)
        return _fit(self.settings, examples, validation, rng)


def _fit(
    settings: PaperMLP, examples: Examples, validation: Examples | None, rng: np.random.Generator
) -> PointBelief:
    unscaled, n, stopping = Scaling.fit(examples.inputs[:0]), len(examples), None
    architecture = settings.architecture_at(n, rng) if n else Architecture((), 0.0)
    with seeded(rng, device := usable_device(settings.device)):
        network = PaperPerceptron(examples.inputs.shape[1], examples.n_classes, *architecture)
        network.to(device).eval()
        if validation is not None:
            held_out, loss = as_batch(validation, unscaled, settings.device), cross_entropy
            stopping = EarlyStopping(held_out, loss, _CHECK_EVERY, settings.patience, _LEAST_FALL)
        if n:
            batches = _batches(*as_batch(examples, unscaled, settings.device))
            steps = math.inf if stopping else settings.patience
            optimiser = _optimiser(network, settings.prior, n)
            train(network, optimiser, batches, examples.n_classes, steps, stopping)
    return PointBelief(network, unscaled, float(n > 0), batch_size=_BATCH_SIZE)


def _optimiser(network: nn.Module, prior: Prior, n_examples: int) -> torch.optim.Optimizer:
    if prior == "decay":
        return torch.optim.AdamW(network.parameters(), 1e-3, weight_decay=0.01, fused=True)
    # The prior adds |weights|² / 2σ² to the summed loss, and a step descends the mean loss.
    penalty = 1 / (_PRIOR_DEVIATION**2 * n_examples)
    return torch.optim.Adam(network.parameters(), 1e-3, weight_decay=penalty, fused=True)


def _batches(inputs: Tensor, labels: Tensor) -> Iterator[Batch]:
    """Endless shuffled passes; the last batch of each may be small."""
    while True:
        for rows in torch.split(torch.randperm(len(labels)), _BATCH_SIZE):
            yield inputs[rows], labels[rows]


def _check_architecture(given: object) -> None:
    if not (
        isinstance(given, Architecture)
        and isinstance(given.hidden, tuple | list)
        and all(isinstance(width, int | np.integer) and width > 0 for width in given.hidden)
        and 0 <= given.dropout < 1
    ):
        raise InputError(
            f"The architecture is {given!r}; give positive widths and a dropout rate below 1, "
            "such as Architecture((256, 128), 0.2)."
        )
