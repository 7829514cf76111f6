"""What the dropout agents share: their settings, a scaling, and when training starts and ends."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lindley.agents._smoothing import check_smoothing, trust
from lindley.agents.networks._features import TrainedBelief
from lindley.agents.networks._posterior import NetworkBelief
from lindley.agents.networks._torch import seeded, usable_device
from lindley.agents.networks._training import Training
from lindley.core.errors import InputError, notify
from lindley.core.examples import Examples
from lindley.core.protocols import Belief
from lindley.core.scaling import Scaling

_PREDICTION_BATCH = 256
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
        if not (self.epochs >= 0 and self.weight_decay >= 0):
            raise InputError(f"{self} needs `epochs` and `weight_decay` of 0 or more.")
        check_smoothing(self.smoothing)
        usable_device(self.device)

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> TrainedBelief:
        """The belief after `examples`, with the scaling fitted on their inputs alone."""
        return self.adapt(examples.inputs, rng).observe(examples, rng)

    def adapt(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> "ScaledAgent":
        """This agent with its scaling fitted on `inputs`, `[example, feature]`."""
        scaling = self.fit_scaling(inputs)
        typical = inputs[np.sort(rng.permutation(len(inputs))[:_TYPICAL_ROWS])]
        if self.patience is None:
            return ScaledAgent(self, scaling, typical)
        return PatientAgent(self, scaling, typical, self.patience)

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

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> TrainedBelief:
        """A new network trained on `examples`; with none, the belief is uniform."""
        settings = self.settings
        with self._learning(rng) as device:
            network = settings.build(len(self.scaling.centre), examples.n_classes)
            weights = network.to(device, torch.float32).parameters()
            optimiser = torch.optim.Adam(
                weights, settings.learning_rate, weight_decay=settings.weight_decay
            )
            training = Training(network, optimiser, self._tensor, settings.batch_size)
            return self._belief(self._train(training, examples, rng), examples)

    def observe_after(
        self, earlier: Belief, examples: Examples, rng: np.random.Generator, /
    ) -> TrainedBelief:
        """With `warm_steps`, the earlier network trained further; otherwise a new one."""
        warm_steps = self.settings.warm_steps
        if warm_steps is None or not isinstance(earlier, TrainedBelief) or not earlier.n_examples:
            return self.observe(examples, rng)
        steps = min(warm_steps * (len(examples) - earlier.n_examples), self._length(examples))
        with self._learning(rng):
            training = earlier.training.copy()
            training.run(examples, steps, rng)
        return self._belief(training, examples)

    def _train(self, training: Training, examples: Examples, rng: np.random.Generator) -> Training:
        training.run(examples, self._length(examples), rng)
        return training

    def _length(self, examples: Examples) -> int:
        settings = self.settings
        return max(settings.steps, math.ceil(settings.epochs * len(examples) / settings.batch_size))

    def _belief(self, training: Training, examples: Examples) -> TrainedBelief:
        weight = trust(len(examples), examples.n_classes, self.settings.smoothing)
        return TrainedBelief(
            training, len(examples), weight, _PREDICTION_BATCH, self.typical_inputs, self.scaling
        )

    def _tensor(self, inputs: NDArray[Any]) -> Tensor:
        return torch.from_numpy(self.scaling(inputs)).to(self.settings.device)

    @contextmanager
    def _learning(self, rng: np.random.Generator) -> Iterator[torch.device]:
        device = usable_device(self.settings.device)
        # The caller may well be inside a block that turns gradients off.
        with seeded(rng, device), torch.inference_mode(False), torch.enable_grad():
            yield device


@dataclass(frozen=True, eq=False)
class PatientAgent(ScaledAgent):
    """A `ScaledAgent` that stops early, once it has been given validation data."""

    patience: int
    validation: Examples | None = None

    def with_validation(self, validation: Examples, /) -> Self:
        """This agent, keeping the weights that are most accurate on `validation`."""
        return replace(self, validation=validation)

    def _train(self, training: Training, examples: Examples, rng: np.random.Generator) -> Training:
        if (validation := self.validation) is None:
            notify("The network has no validation data to stop early on, so it takes every step.")
            return super()._train(training, examples, rng)
        notify(
            f"The network stops early on {len(validation):,} validation labels, so its result at N "
            "has used that many labels more than N."
        )
        # By name, since a preset may give the examples a smaller label set.
        names, truth = np.array(examples.classes), np.array(validation.classes)[validation.labels]

        def accuracy(network: nn.Module) -> float:
            belief = NetworkBelief(network, self._tensor, 1.0, _PREDICTION_BATCH)
            return float(
                np.mean(names[belief.log_predictive(validation.inputs).argmax(1)] == truth)
            )

        return training.run_until_stale(
            examples, self._length(examples), rng, merit=accuracy, patience=self.patience
        )
