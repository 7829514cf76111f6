"""A trained network's own features, for the methods that need a closed-form update."""

from functools import cached_property
from typing import Any

from numpy.typing import NDArray
from torch import Tensor, nn

from lindley.agents.gp._kernels import affine_features
from lindley.agents.networks._modules import Staged
from lindley.agents.networks._posterior import NetworkBelief
from lindley.agents.networks._saving import saved
from lindley.agents.networks._training import Training
from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.protocols import Belief
from lindley.core.scaling import Scaling


class TrainedBelief(NetworkBelief):
    """The belief of a dropout agent. A regression on its features stands in for training it again.

    Attributes:
        training: What a warm start goes on from.
        n_examples: How many examples it has observed.
        noise: The variance of that regression's noise.
    """

    noise = 0.15

    def __init__(
        self,
        training: Training,
        n_examples: int,
        trust: float,
        batch_size: int,
        typical_inputs: NDArray[Any],
        input_scaling: Scaling,
    ) -> None:
        super().__init__(training.network, training.prepare, trust, batch_size, typical_inputs)
        self.training, self.n_examples = training, n_examples
        self._input_scaling = input_scaling

    def portable(self) -> Belief:
        """The predictive alone."""
        return saved(self, self._input_scaling)

    def features(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, feature]`, float32: hidden units with dropout off, centred and scaled."""
        return affine_features(self._scaling(self._hidden_units(inputs)))

    @cached_property
    def _scaling(self) -> Scaling:
        assert self._typical_inputs is not None
        return Scaling.fit(self._hidden_units(self._typical_inputs))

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
