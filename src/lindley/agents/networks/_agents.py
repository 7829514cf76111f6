"""The network agents."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from lindley.agents.networks._modules import LeNetModule, image_shape, perceptron
from lindley.agents.networks._resnet import resnet18
from lindley.agents.networks._settings import NetworkAgent
from lindley.core.arrays import row_chunks
from lindley.core.errors import InputError
from lindley.core.scaling import Scaling


@dataclass(frozen=True, kw_only=True)
class MCDropout(NetworkAgent):
    """Consistent MC dropout for your own network.

    Attributes:
        factory: Called as `factory(n_features, n_classes)` for each fit. It returns a new module
            that has dropout and maps float32 rows, `[example, feature]`, to logits.
        scale: Whether to centre and scale the inputs first.
    """

    factory: Callable[[int, int], nn.Module] = field(kw_only=False)
    scale: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.factory, nn.Module) or not callable(self.factory):
            raise InputError(
                "MCDropout trains a new network for each fit, so give it a function of "
                "(n_features, n_classes). For a module that is trained, use DropoutPosterior."
            )

    def fit_scaling(self, inputs: NDArray[Any]) -> Scaling:
        return super().fit_scaling(inputs) if self.scale else Scaling.fit(inputs[:0])

    def build(self, n_features: int, n_classes: int) -> nn.Module:
        """A copy of what the factory gives, so that no two fits can share weights."""
        network = self.factory(n_features, n_classes)
        if not isinstance(network, nn.Module):
            raise InputError(f"The factory gave a {type(network).__name__}, not a torch.nn.Module.")
        return deepcopy(network)


@dataclass(frozen=True, kw_only=True)
class DropoutMLP(NetworkAgent):
    """A perceptron with ReLU and dropout after each hidden layer.

    Attributes:
        hidden: The widths of the hidden layers.
        dropout: The share of units that are dropped.
    """

    hidden: tuple[int, ...] = (256, 128)
    dropout: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_rate(self.dropout)
        if min(self.hidden, default=0) < 1:
            raise InputError(f"The widths are {self.hidden}; give one or more, such as (128,).")

    def build(self, n_features: int, n_classes: int) -> nn.Module:
        return perceptron(n_features, n_classes, self.hidden, self.dropout)


@dataclass(frozen=True, kw_only=True)
class _ImageAgent(NetworkAgent):
    """A network for square images as flat rows. As in Kirsch & Gal 2021, it is not smoothed.

    Attributes:
        dropout: The share of channels and units that are dropped.
    """

    dropout: float = 0.5
    smoothing: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_rate(self.dropout)

    def fit_scaling(self, inputs: NDArray[Any]) -> Scaling:
        """One mean and one deviation for each colour, which keeps the images images."""
        centre = Scaling.fit(inputs).centre
        side, colours = image_shape(len(centre))
        means = np.tile(centre.reshape(-1, colours).mean(axis=0), side**2)
        squares = np.zeros(colours)
        for rows in row_chunks(*inputs.shape):
            squares += np.square(inputs[rows] - means).reshape(-1, colours).sum(axis=0)
        deviations = np.sqrt(squares / max(1, len(inputs) * side**2))
        return Scaling(means, np.tile(1 / np.where(deviations > 0, deviations, 1), side**2))


@dataclass(frozen=True, kw_only=True)
class LeNet(_ImageAgent):
    """The MNIST network of Kirsch & Gal 2021, which drops whole channels."""

    def build(self, n_features: int, n_classes: int) -> nn.Module:
        """The network, padded if the images are smaller than 16 pixels."""
        return LeNetModule(n_features, n_classes, self.dropout)


@dataclass(frozen=True, kw_only=True)
class ResNet18(_ImageAgent):
    """ResNet-18 from scratch, then one hidden layer with dropout before and after it."""

    def build(self, n_features: int, n_classes: int) -> nn.Module:
        """The network, with the first layer for CIFAR if the images have up to 64 pixels."""
        return resnet18(n_features, n_classes, self.dropout)


def _check_rate(rate: float) -> None:
    if not 0 < rate < 1:
        raise InputError(f"The dropout rate is {rate}; give a number between 0 and 1.")
