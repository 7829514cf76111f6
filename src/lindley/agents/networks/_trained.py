"""The belief of a dropout agent, with the features that closed-form updates need."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from torch import Tensor, nn

from lindley.agents.networks._modules import Staged
from lindley.agents.networks._posterior import DropoutBelief
from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.scaling import Scaling

_MATCHED_DRAWS = 32


@dataclass(eq=False, kw_only=True)
class TrainedBelief(DropoutBelief):
    """A regression on its features, with that `noise` variance, stands in for training it again.

    Attributes:
        optimiser: What a warm start goes on with.
        n_examples: How many examples it has observed.
        typical_inputs: A sample of the training inputs.
    """

    optimiser: torch.optim.Optimizer
    n_examples: int
    typical_inputs: NDArray[Any]
    noise: ClassVar[float] = 0.15

    @cached_property
    def sharpness(self) -> float:  # type: ignore[override]
        """With dropout off a network is surer than its draws are together; this factor evens it."""
        if not len(rows := self.typical_inputs) or not self.trust:
            return 1.0
        target = np.exp(self._with_dropout(rows, tuple(range(_MATCHED_DRAWS)))).mean(axis=1)
        logits = self._log_softmax(self._logits, rows).astype(np.float64).clip(min=-1e30)

        def loss(log_factor: float) -> float:
            return -float((target * log_softmax(np.exp(log_factor) * logits, axis=1)).sum())

        return math.exp(minimize_scalar(loss, bounds=(-5, 0), method="bounded").x)

    def features(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, feature]`, float32: scaled hidden units with dropout off, and a constant."""
        units = self._scaling_of_units(self._hidden_units(inputs))
        return np.column_stack([units, np.ones(len(units), np.float32)])

    @cached_property
    def _scaling_of_units(self) -> Scaling:
        return Scaling.fit(self._hidden_units(self.typical_inputs))

    def _hidden_units(self, inputs: NDArray[Any]) -> Floats:
        if isinstance(self.network, Staged):
            return self._in_batches(self.network.features, inputs)
        return self._in_batches(self._into_last_linear_layer, inputs)

    def _into_last_linear_layer(self, batch: Tensor) -> Tensor:
        entered: list[Tensor] = []
        hooks = [
            layer.register_forward_pre_hook(lambda _, inputs: entered.append(inputs[0]))
            for layer in self.network.modules()
            if isinstance(layer, nn.Linear)
        ]
        try:
            self.network(batch)
        finally:
            for hook in hooks:
                hook.remove()
        if not entered or len(entered[-1]) != len(batch):
            raise InputError(
                "The network's features are what enters its last nn.Linear, and it has none that "
                "takes a row for each example. Add one, or use a method that needs only draws."
            )
        return entered[-1].flatten(1)
