"""Running a network no further than the highest layer that is wanted."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch
from torch import Tensor, nn


class _FarEnoughError(Exception):
    """Ends a forward pass."""


class Layers:
    """The hidden states of a network: 0 enters its first block, and `depth` is its output.

    Only the output has passed the final normalisation, so a layer is the same whichever others
    are asked for. Cutting blocks off the network would break that.
    """

    def __init__(self, network: Any, trial: Mapping[str, Any]) -> None:
        """`trial` is a small input, which shows how the network is built."""
        self._network = network
        states = self._run_whole(trial)
        self.depth = len(states) - 1
        stacks = (each for each in network.modules() if isinstance(each, nn.ModuleList))
        self._blocks = next((s for s in stacks if self._is_fed(s, states[:-1], trial)), None)

    def __call__(self, inputs: Mapping[str, Any], layers: Sequence[int]) -> list[Tensor]:
        """The states at `layers`, each `[example, position, feature]` for a transformer."""
        if self._blocks is None:
            states = self._run_whole(inputs)
            return [states[layer] for layer in layers]
        with _recording(self._blocks, layers) as found, suppress(_FarEnoughError):
            found[self.depth] = self._run(inputs).last_hidden_state
        return [found[layer] for layer in layers]

    def _is_fed(self, stack: nn.ModuleList, states: list[Tensor], trial: Mapping[str, Any]) -> bool:
        """Whether the inputs of these modules are the hidden states that transformers reports."""
        if len(stack) != len(states):
            return False
        with _recording(stack, range(len(stack) + 1)) as found:
            self._run(trial)
        return all(
            isinstance(found.get(layer), Tensor) and torch.equal(found[layer], state)
            for layer, state in enumerate(states)
        )

    def _run_whole(self, inputs: Mapping[str, Any]) -> list[Tensor]:
        output = self._run(inputs, output_hidden_states=True)
        return [*output.hidden_states[:-1], output.last_hidden_state]

    def _run(self, inputs: Mapping[str, Any], **options: bool) -> Any:
        device = next(self._network.parameters()).device
        moved = {k: v.to(device) if isinstance(v, Tensor) else v for k, v in inputs.items()}
        with torch.inference_mode():
            return self._network(**moved, **options, return_dict=True)


@contextmanager
def _recording(blocks: nn.ModuleList, layers: Sequence[int]) -> Iterator[dict[int, Any]]:
    """Keep what enters the blocks at `layers`, and end the pass once all are there."""
    found: dict[int, Any] = {}

    def hook(layer: int) -> Any:
        def keep(_: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
            state = args[0] if args else kwargs.get("hidden_states")
            # A copy, since a block may add to its input in place.
            found[layer] = state.clone() if isinstance(state, Tensor) else None
            if layer == max(layers):
                raise _FarEnoughError

        return keep

    with ExitStack() as hooks:
        for layer, block in enumerate(blocks):
            if layer in layers:
                hooks.enter_context(block.register_forward_pre_hook(hook(layer), with_kwargs=True))
        yield found
