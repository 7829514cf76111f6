"""The one training loop, which may stop early."""

import math
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from lindley.agents.networks._torch import logits_of
from lindley.core.errors import InputError, notify
from lindley.core.examples import Examples
from lindley.core.scaling import Scaling

Batch = tuple[Tensor, Tensor]
"""Inputs and labels, on the network's device."""

_VALIDATION_BATCH = 512


@dataclass(frozen=True)
class EarlyStopping:
    """Keep the weights with the least validation loss, and stop `patience` steps after them.

    Attributes:
        validation: What the loss is measured on.
        loss: Of logits and labels.
        every: The steps from one check to the next.
        patience: In steps.
        least_fall: A smaller fall of the loss does not count.
    """

    validation: Batch
    loss: Callable[[Tensor, Tensor], Tensor]
    every: int
    patience: int
    least_fall: float = 0.0

    @torch.no_grad()
    def check(self, network: nn.Module) -> float:
        """The validation loss of `network`, with dropout off."""
        inputs, labels = self.validation
        batches = torch.split(inputs, _VALIDATION_BATCH)
        logits = [logits_of(network.eval(), each) for each in batches]
        return float(self.loss(torch.cat(logits), labels))


def train(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    batches: Iterable[Batch],
    n_classes: int,
    steps: float,
    stopping: EarlyStopping | None = None,
) -> None:
    """Take up to `steps` steps in place, and leave `network` in evaluation mode."""
    best_loss, best_step, best = math.inf, 0, None
    network.train()
    for step, (inputs, labels) in enumerate(batches if steps else (), start=1):
        if (logits := logits_of(network, inputs)).shape[1] != n_classes:
            raise InputError(
                f"The network has {logits.shape[1]} outputs, but there are {n_classes} classes; "
                "build it with the number that it is given."
            )
        torch.autograd.backward(nn.functional.cross_entropy(logits, labels))
        optimiser.step()
        optimiser.zero_grad()
        if stopping and (step % stopping.every == 0 or step == steps):
            if (loss := stopping.check(network)) < best_loss - stopping.least_fall:
                # A warm start needs the optimiser's moments too.
                best = deepcopy((network.state_dict(), optimiser.state_dict()))
                best_loss, best_step = loss, step
            network.train()
        if step == steps or (stopping and step - best_step >= stopping.patience):
            break
    if best is not None:
        network.load_state_dict(best[0])
        optimiser.load_state_dict(best[1])
    network.eval()


def as_batch(examples: Examples, scaling: Scaling, device: str) -> Batch:
    """The examples, scaled, on the `device`."""
    labels = torch.tensor(examples.labels, dtype=torch.int64, device=device)
    return torch.from_numpy(scaling(examples.inputs)).to(device), labels


def usable_validation(validation: Examples, classes: tuple[str, ...]) -> Examples:
    """Those validation examples whose label is among `classes`, which a preset may have cut."""
    places = {name: place for place, name in enumerate(classes)}
    labels = np.array([places.get(name, -1) for name in validation.classes])[validation.labels]
    if not (usable := labels >= 0).any():
        raise InputError("No validation example has a label of the training data's label set.")
    notify(
        f"The network stops early on {usable.sum():,} validation labels, so its result at N has "
        "used that many labels more than N."
    )
    return Examples(validation.inputs[usable], labels[usable], classes)
