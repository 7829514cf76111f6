"""What one set of weights predicts, and the way to a plain value and back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import log_softmax
from torch import Tensor, nn

from lindley.agents._saved_network import Blueprint, SavedNetwork
from lindley.agents._smoothing import smoothed
from lindley.agents.networks._modules import LeNetModule, PaperPerceptron, perceptron
from lindley.agents.networks._resnet import resnet18
from lindley.agents.networks._torch import halved, logits_of, seeded, usable_device
from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.protocols import Belief
from lindley.core.scaling import Scaling

# Dropout is off in the predictive, so its rate does not matter.
_BUILDERS: dict[str, Callable[[Blueprint], nn.Module]] = {
    "perceptron": lambda plan: perceptron(plan.n_features, plan.n_classes, plan.hidden, 0),
    "lenet": lambda plan: LeNetModule(plan.n_features, plan.n_classes, 0),
    "resnet18": lambda plan: resnet18(plan.n_features, plan.n_classes, 0),
    "paper-mlp": lambda plan: PaperPerceptron(plan.n_features, plan.n_classes, plan.hidden, 0),
}


@dataclass(eq=False)
class PointBelief:
    """A network with dropout off, and the steps before and after it.

    Attributes:
        network: In evaluation mode, except while it is trained.
        scaling: That of the inputs.
        trust: The weight of the network against the uniform distribution.
        batch_size: The rows in one forward pass. It falls if the device runs out of memory.
    """

    network: nn.Module
    scaling: Scaling
    trust: float
    batch_size: int = 256
    sharpness = 1.0  # The inverse temperature of the softmax.

    @classmethod
    def restored(cls, saved: SavedNetwork) -> Self:
        """The belief whose `portable` form is `saved`."""
        device = usable_device(saved.device or "cpu")
        with seeded(np.random.default_rng(0), device):  # Building draws from torch's global stream.
            network = _BUILDERS[saved.blueprint.family](saved.blueprint).float()
        network.load_state_dict({name: torch.tensor(each) for name, each in saved.state.items()})
        belief = cls(network.to(device).eval(), saved.scaling, saved.trust)
        belief.sharpness = saved.sharpness
        return belief

    def portable(self) -> Belief:
        """A plain value, unless the network is the user's own."""
        if not isinstance(blueprint := getattr(self.network, "blueprint", None), Blueprint):
            return self
        state = self.network.state_dict()
        arrays = {name: each.cpu().numpy().copy() for name, each in state.items()}
        return SavedNetwork(blueprint, arrays, self.scaling, self.sharpness, self.trust)

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        logits = self.sharpness * self._log_softmax(self._logits, inputs)
        return smoothed(log_softmax(logits, axis=1), self.trust)

    def _tensor(self, inputs: NDArray[Any]) -> Tensor:
        return torch.from_numpy(self.scaling(inputs)).to(next(self.network.parameters()).device)

    def _logits(self, batch: Tensor) -> Tensor:
        return logits_of(self.network, batch)

    def _log_softmax(self, logits: Callable[[Tensor], Tensor], inputs: NDArray[Any]) -> Floats:
        return self._in_batches(lambda batch: logits(batch).float().log_softmax(-1), inputs)

    @torch.no_grad()
    def _in_batches(self, forward: Callable[[Tensor], Tensor], inputs: NDArray[Any]) -> Floats:
        parts: list[Floats] = []
        done = 0
        while done < len(inputs) or not parts:
            rows = inputs[done : done + self.batch_size]
            try:
                parts.append(forward(self._tensor(rows)).cpu().numpy())
                done += len(rows)
            except RuntimeError as error:
                self.batch_size = halved(len(rows), error)
        values = np.concatenate(parts)
        if np.isnan(values).any():
            raise InputError("The network gave NaN. Check its inputs, or lower its learning rate.")
        return values
