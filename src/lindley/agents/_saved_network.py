"""A trained network as a plain value. It opens without torch, which only predicting needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from lindley.core.arrays import Floats
from lindley.core.protocols import Belief
from lindley.core.scaling import Scaling
from lindley.core.values import plain


@plain("network.blueprint")
@dataclass(frozen=True)
class Blueprint:
    """All that is needed to build one of the built-in networks again."""

    family: str
    n_features: int
    n_classes: int
    hidden: tuple[int, ...] = ()


@plain("network")
@dataclass(frozen=True, eq=False)
class SavedNetwork:
    """The predictive of a built-in network.

    Attributes:
        blueprint: Its layers.
        state: Their weights and buffers, by torch's names.
        scaling: Applied to the inputs.
        sharpness: The inverse temperature of the softmax.
        trust: The weight of the network against the uniform distribution.
        device: Where it runs; by default on the CPU.
    """

    blueprint: Blueprint
    state: Mapping[str, NDArray[Any]]
    scaling: Scaling
    sharpness: float
    trust: float
    device: str | None = None

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        return self._belief.log_predictive(inputs)

    @cached_property
    def _belief(self) -> Belief:
        from lindley.agents.networks._belief import PointBelief

        return PointBelief.restored(self)
