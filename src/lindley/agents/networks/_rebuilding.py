"""From a blueprint and saved weights back to a network."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lindley.agents._blueprint import Blueprint
from lindley.agents.networks._modules import LeNetModule, PaperPerceptron, perceptron
from lindley.agents.networks._posterior import NetworkBelief
from lindley.agents.networks._resnet import resnet18
from lindley.agents.networks._torch import seeded, usable_device
from lindley.core.scaling import Scaling

_BATCH_SIZE = 256
# Dropout is off in the predictive, so its rate does not matter.
_BUILDERS: dict[str, Callable[[Blueprint], nn.Module]] = {
    "perceptron": lambda plan: perceptron(plan.n_features, plan.n_classes, plan.hidden, 0),
    "lenet": lambda plan: LeNetModule(plan.n_features, plan.n_classes, 0),
    "resnet18": lambda plan: resnet18(plan.n_features, plan.n_classes, 0),
    "paper-mlp": lambda plan: PaperPerceptron(plan.n_features, plan.n_classes, plan.hidden, 0),
}


def rebuilt(
    blueprint: Blueprint,
    state: Mapping[str, NDArray[Any]],
    scaling: Scaling,
    sharpness: float,
    trust: float,
    device_name: str | None,
) -> NetworkBelief:
    """The belief that the fields of a `SavedNetwork` describe."""
    device = usable_device(device_name or "cpu")
    with seeded(np.random.default_rng(0), device):  # Building draws weights from the user's stream.
        network = _BUILDERS[blueprint.family](blueprint).float()
    network.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
    return NetworkBelief(
        network.to(device),
        lambda inputs: torch.from_numpy(scaling(inputs)).to(device),
        trust,
        _BATCH_SIZE,
        sharpness=sharpness,
    )
