"""From a `SavedNetwork` back to a network."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from lindley.agents._saved_network import Blueprint, SavedNetwork
from lindley.agents.networks._modules import LeNetModule, perceptron
from lindley.agents.networks._paper_mlp import Architecture, PaperPerceptron
from lindley.agents.networks._posterior import NetworkBelief
from lindley.agents.networks._resnet import resnet18
from lindley.agents.networks._torch import seeded, usable_device

_BATCH_SIZE = 256
# Dropout is off in the predictive, so its rate does not matter.
_BUILDERS: dict[str, Callable[[Blueprint], nn.Module]] = {
    "perceptron": lambda plan: perceptron(plan.n_features, plan.n_classes, plan.hidden, 0),
    "lenet": lambda plan: LeNetModule(plan.n_features, plan.n_classes, 0),
    "resnet18": lambda plan: resnet18(plan.n_features, plan.n_classes, 0),
    "paper-mlp": lambda plan: PaperPerceptron(
        Architecture(plan.hidden, 0), plan.n_features, plan.n_classes
    ),
}


def rebuilt(saved: SavedNetwork) -> NetworkBelief:
    """The belief that was saved."""
    device = usable_device(saved.device or "cpu")
    with seeded(np.random.default_rng(0), device):  # Building draws weights from the user's stream.
        network = _BUILDERS[saved.blueprint.family](saved.blueprint).float()
    network.load_state_dict({name: torch.tensor(array) for name, array in saved.state.items()})
    return NetworkBelief(
        network.to(device),
        lambda inputs: torch.from_numpy(saved.scaling(inputs)).to(device),
        saved.trust,
        _BATCH_SIZE,
        sharpness=saved.sharpness,
    )
