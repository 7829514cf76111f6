"""What the network agents share: a scaling, and training from scratch for each fit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lindley.agents._scaling import Scaling
from lindley.agents._smoothing import check_smoothing, trust
from lindley.agents.networks._posterior import NetworkBelief
from lindley.agents.networks._torch import logits_of, seeded, usable_device
from lindley.core.arrays import Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples

_PREDICTION_BATCH = 256
_TYPICAL_ROWS = 256


@dataclass(frozen=True, kw_only=True)
class NetworkAgent:
    """Training by Adam, for a length that is fixed in advance, so that no label is held out.

    Attributes:
        steps: The least number of steps.
        epochs: The least number of passes over the examples.
        batch_size: The examples in a step.
        learning_rate: Adam's step size.
        weight_decay: Adam's L2 penalty.
        smoothing: The pseudo-count α in (N p + α) / (N + αC), applied to the network's
            probabilities p, so that a few examples cannot make it sure.
        device: A torch device, such as `cuda`.
    """

    steps: int = 500
    epochs: int = 5
    batch_size: int = 64
    learning_rate: float = 1e-3
    weight_decay: float = 5e-4
    smoothing: float = 1.0
    device: str = "cpu"

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "learning_rate"):
            if not getattr(self, name) > 0:
                raise InputError(f"`{name}` is {getattr(self, name)}; give a positive number.")
        if not (self.epochs >= 0 and self.weight_decay >= 0):
            raise InputError(f"{self} needs `epochs` and `weight_decay` of 0 or more.")
        check_smoothing(self.smoothing)
        usable_device(self.device)

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> NetworkBelief:
        """The belief after `examples`, with the scaling fitted on their inputs alone."""
        return self.adapt(examples.inputs, rng).observe(examples, rng)

    def adapt(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> "ScaledAgent":
        """This agent with its scaling fitted on `inputs`, `[example, feature]`."""
        return ScaledAgent(
            self,
            self.fit_scaling(inputs),
            inputs[np.sort(rng.permutation(len(inputs))[:_TYPICAL_ROWS])],
        )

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

    def adapt(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> Self:
        """Itself."""
        return self

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> NetworkBelief:
        """A new network trained on `examples`; with none, the belief is uniform."""
        settings, device = self.settings, usable_device(self.settings.device)
        # The caller may well be inside a block that turns gradients off.
        with seeded(rng, device), torch.inference_mode(False), torch.enable_grad():
            network = settings.build(len(self.scaling.centre), examples.n_classes)
            self._train(network.to(device, torch.float32), examples, rng)
        weight = trust(len(examples), examples.n_classes, settings.smoothing)
        return NetworkBelief(network, self._tensor, weight, _PREDICTION_BATCH, self.typical_inputs)

    def _tensor(self, inputs: NDArray[Any]) -> Tensor:
        return torch.from_numpy(self.scaling(inputs)).to(self.settings.device)

    def _train(self, network: nn.Module, examples: Examples, rng: np.random.Generator) -> None:
        if not len(examples):
            return
        settings = self.settings
        steps = max(
            settings.steps, math.ceil(settings.epochs * len(examples) / settings.batch_size)
        )
        optimiser = torch.optim.Adam(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
        )
        network.train()
        for rows in islice(_batches(len(examples), settings.batch_size, rng), steps):
            logits = logits_of(network, self._tensor(examples.inputs[rows]))
            if logits.shape[1] != examples.n_classes:
                raise InputError(
                    f"The network has {logits.shape[1]} outputs, but there are "
                    f"{examples.n_classes} classes; build it with the number that it is given."
                )
            labels = torch.from_numpy(examples.labels[rows].astype(np.int64)).to(logits.device)
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(logits, labels))
            optimiser.step()


def _batches(n_examples: int, batch_size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Endless shuffled passes, in batches of one size; batch normalisation needs two rows."""
    size = min(batch_size, max(2, n_examples))
    waiting = np.empty(0, dtype=np.int64)
    while True:
        while len(waiting) < size:
            waiting = np.concatenate([waiting, rng.permutation(n_examples)])
        yield waiting[:size]
        waiting = waiting[size:]
