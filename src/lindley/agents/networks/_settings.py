"""What the dropout agents share: their settings, a scaling, and when training starts and ends."""

import math
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lindley.agents._smoothing import trust
from lindley.agents.networks._torch import seeded, usable_device
from lindley.agents.networks._trained import TrainedBelief
from lindley.agents.networks._training import (
    Batch,
    EarlyStopping,
    as_batch,
    train,
    usable_validation,
)
from lindley.core.errors import InputError, notify
from lindley.core.examples import Examples
from lindley.core.protocols import Belief
from lindley.core.scaling import Scaling

# An epoch of Kirsch & Gal 2021: 1,024 rows, in batches of 64.
_CHECK_EVERY = 16
_TYPICAL_ROWS = 256


@dataclass(frozen=True, kw_only=True)
class NetworkAgent:
    """Training by Adam; by default for a length that is fixed in advance, with no label held out.

    Attributes:
        steps: The least number of steps.
        epochs: The least number of passes over the examples.
        batch_size: The examples in a step.
        learning_rate: Adam's step size.
        weight_decay: Adam's L2 penalty.
        smoothing: The pseudo-count α in (N p + α) / (N + αC), applied to the network's
            probabilities p, so that a few examples cannot make it sure.
        patience: Given validation data, keep the weights that are most accurate on it, and stop
            this many steps after them.
        warm_steps: Where examples are added to those of the last fit, go on from its weights, for
            this many steps for each new example, and without validation.
        device: A torch device, such as `cuda`.
    """

    steps: int = 500
    epochs: int = 5
    batch_size: int = 64
    learning_rate: float = 1e-3
    weight_decay: float = 5e-4
    smoothing: float = 1.0
    patience: int | None = None
    warm_steps: int | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "learning_rate", "patience", "warm_steps"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"`{name}` is {value}; give a positive number.")
        for name in ("epochs", "weight_decay", "smoothing"):
            if not 0 <= (value := getattr(self, name)) < math.inf:
                raise InputError(f"`{name}` is {value}; give a number from 0 up.")
        usable_device(self.device)

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> TrainedBelief:
        """The belief after `examples`, with the scaling fitted on their inputs alone."""
        return self.adapt(examples.inputs, rng).observe(examples, rng)

    def adapt(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> "ScaledAgent":
        """This agent with its scaling fitted on `inputs`, `[example, feature]`."""
        scaling = self.fit_scaling(inputs)
        typical = inputs[np.sort(rng.permutation(len(inputs))[:_TYPICAL_ROWS])]
        return (PatientAgent if self.patience else ScaledAgent)(self, scaling, typical)

    def fit_scaling(self, inputs: NDArray[Any]) -> Scaling:
        """The label-free step: centre the features, and bring their mean variance to 1."""
        scaling = Scaling.fit(inputs)
        return Scaling(scaling.centre, scaling.factor * math.sqrt(inputs.shape[1]))

    def build(self, n_features: int, n_classes: int) -> nn.Module:
        """A new, untrained network from flat rows to logits."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class ScaledAgent:
    """A network agent with its scaling fixed, and a sample of the inputs to temper it on."""

    settings: NetworkAgent
    scaling: Scaling
    typical_inputs: NDArray[Any]
    validation: Examples | None = None

    def adapt(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> Self:
        return self

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> TrainedBelief:
        """A new network trained on `examples`; with none, the belief is uniform."""
        settings = self.settings
        with seeded(rng, device := usable_device(settings.device)):
            network = settings.build(len(self.scaling.centre), examples.n_classes)
            weights = network.to(device, torch.float32).parameters()
            rate, decay = settings.learning_rate, settings.weight_decay
            optimiser = torch.optim.Adam(weights, rate, weight_decay=decay)
            batches, stopping = self._batches(examples, rng), self._stopping(examples.classes)
            train(network, optimiser, batches, examples.n_classes, self._length(examples), stopping)
        return self._belief(network, optimiser, examples)

    def observe_after(
        self, earlier: Belief, examples: Examples, rng: np.random.Generator, /
    ) -> TrainedBelief:
        """With `warm_steps`, the earlier network trained further; otherwise a new one."""
        warm_steps = self.settings.warm_steps
        if warm_steps is None or not isinstance(earlier, TrainedBelief) or not earlier.n_examples:
            return self.observe(examples, rng)
        steps = min(warm_steps * (len(examples) - earlier.n_examples), self._length(examples))
        with seeded(rng, usable_device(self.settings.device)):
            network, optimiser = deepcopy((earlier.network, earlier.optimiser))
            train(network, optimiser, self._batches(examples, rng), examples.n_classes, steps)
        return self._belief(network, optimiser, examples)

    def _length(self, examples: Examples) -> int:
        settings = self.settings
        return max(settings.steps, math.ceil(settings.epochs * len(examples) / settings.batch_size))

    def _batches(self, examples: Examples, rng: np.random.Generator) -> Iterator[Batch]:
        """Endless shuffled passes, in batches of one size; batch normalisation needs two rows."""
        size, waiting = min(self.settings.batch_size, max(2, len(examples))), np.arange(0)
        while len(examples):
            while len(waiting) < size:
                waiting = np.concatenate([waiting, rng.permutation(len(examples))])
            yield as_batch(examples[waiting[:size]], self.scaling, self.settings.device)
            waiting = waiting[size:]

    def _stopping(self, classes: tuple[str, ...]) -> EarlyStopping | None:
        if (patience := self.settings.patience) is None:
            return None
        if self.validation is None:
            notify("The network has no validation data to stop early on, so it takes every step.")
            return None
        usable = usable_validation(self.validation, classes)
        held_out = as_batch(usable, self.scaling, self.settings.device)
        return EarlyStopping(held_out, _n_errors, _CHECK_EVERY, patience)

    def _belief(
        self, network: nn.Module, optimiser: torch.optim.Optimizer, examples: Examples
    ) -> TrainedBelief:
        n, rows = len(examples), self.typical_inputs
        weight = trust(n, examples.n_classes, self.settings.smoothing)
        return TrainedBelief(
            network, self.scaling, weight, optimiser=optimiser, n_examples=n, typical_inputs=rows
        )


class PatientAgent(ScaledAgent):
    """A `ScaledAgent` that has a `patience`, and so asks for validation data."""

    def with_validation(self, validation: Examples, /) -> Self:
        return replace(self, validation=validation)


def _n_errors(logits: Tensor, labels: Tensor) -> Tensor:
    return (logits.argmax(1) != labels).sum()
