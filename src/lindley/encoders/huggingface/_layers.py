"""Running a network no further than the highest layer that is wanted."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch
from torch import Tensor, nn

from lindley.core.arrays import Floats
from lindley.core.devices import is_out_of_memory
from lindley.core.errors import InputError
from lindley.encoders.huggingface._families import Embed

# Sharing a common start takes one more pass, which pays only if it saves this many tokens.
_FEWEST_TOKENS_SAVED = 128


class _FarEnoughError(Exception):
    """Ends a forward pass."""


class Layers:
    """The hidden states of a network: 0 enters its first block, and `depth` is its output.

    Only the output has passed the final normalisation, so a layer is the same whichever others
    are asked for. Cutting blocks off the network would break that.
    """

    def __init__(self, network: Any, sample: Mapping[str, Any]) -> None:
        """`sample` is a small input, which shows how the network is built."""
        self._network = network
        weight = next(network.parameters())
        self.device: torch.device = weight.device
        self.dtype: torch.dtype = weight.dtype
        self._room = math.inf  # The most input numbers in a batch, once memory has run out.
        states = self._run_whole(sample)
        self.depth = len(states) - 1
        stacks = (each for each in network.modules() if isinstance(each, nn.ModuleList))
        self.blocks = next((s for s in stacks if self._is_fed(s, states[:-1], sample)), None)

    def __call__(self, inputs: Mapping[str, Any], layers: Sequence[int]) -> list[Tensor]:
        """The states at `layers` on the CPU, `[example, position, feature]` for a transformer."""
        return self._in_parts(lambda part: self._states(part, layers), inputs)

    def sharing_start(
        self, inputs: Mapping[str, Tensor], layers: Sequence[int], least: int = _FEWEST_TOKENS_SAVED
    ) -> list[Tensor]:
        """The same for a decoder, which reads the tokens that all rows start with only once.

        A chat template's system prompt is often longer than the texts. It is shared if that saves
        at least `least` tokens.
        """

        def compute(part: Mapping[str, Tensor]) -> list[Tensor]:
            tokens, mask = part["input_ids"], part["attention_mask"]
            is_common = ((tokens == tokens[0]) & mask.bool()).all(dim=0)
            n_shared = int(is_common[:-1].cumprod(dim=0).sum())
            if n_shared * (len(tokens) - 1) < least:
                return self._states(part, layers)
            first = {name: each[:1, :n_shared] for name, each in part.items()}
            output = self._run(first, output_hidden_states=True, use_cache=True)
            starts, cache = _all_states(output), output.past_key_values
            cache.batch_repeat_interleave(len(tokens))
            rest = {"input_ids": tokens[:, n_shared:], "past_key_values": cache, "use_cache": True}
            return [
                torch.cat([starts[layer].expand(len(tokens), -1, -1), state], dim=1)
                for layer, state in zip(layers, self._states({**part, **rest}, layers), strict=True)
            ]

        return self._in_parts(compute, inputs)

    def embedded(self, embed: Embed, inputs: Mapping[str, Any]) -> Tensor:
        """What `embed` makes of the inputs, on the CPU. It must run on the network's device."""
        return self._in_parts(lambda part: [embed(**self._moved(part))], inputs)[0].float()

    @torch.inference_mode()
    def _in_parts(
        self, compute: Callable[[Mapping[str, Any]], list[Tensor]], inputs: Mapping[str, Any]
    ) -> list[Tensor]:
        """If the device runs out of memory, this batch and all later ones run in smaller parts."""
        batch = inputs[self._network.main_input_name]
        parts: list[list[Tensor]] = []
        done, each = 0, batch[0].numel()
        while done < len(batch):
            size = int(min(len(batch) - done, max(1, self._room / each)))
            rows = slice(done, done + size)
            part = {k: v[rows] if isinstance(v, Tensor) else v for k, v in inputs.items()}
            try:
                parts.append([state.cpu() for state in compute(part)])
                done += size
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if size == 1:
                    raise InputError(
                        f"The device {self.device} runs out of memory even on a single input, of "
                        f"shape {tuple(batch.shape[1:])}. Free some of its memory, ask for fewer "
                        "layers or a smaller model, or use --device cpu."
                    ) from error
                self._room = size // 2 * each
        return parts[0] if len(parts) == 1 else list(map(torch.cat, zip(*parts, strict=True)))

    def _states(self, inputs: Mapping[str, Any], layers: Sequence[int]) -> list[Tensor]:
        if self.blocks is None:
            states = self._run_whole(inputs)
            return [states[layer] for layer in layers]
        with _recording(self.blocks, layers) as found, suppress(_FarEnoughError):
            found[self.depth] = self._run(inputs).last_hidden_state
        return [found[layer] for layer in layers]

    def _is_fed(
        self, stack: nn.ModuleList, states: list[Tensor], sample: Mapping[str, Any]
    ) -> bool:
        """Whether the inputs of these modules are the hidden states that transformers reports."""
        if len(stack) != len(states):
            return False
        with _recording(stack, range(len(stack) + 1)) as found:
            self._run(sample)
        return all(
            isinstance(found.get(layer), Tensor) and torch.equal(found[layer], state)
            for layer, state in enumerate(states)
        )

    def _run_whole(self, inputs: Mapping[str, Any]) -> list[Tensor]:
        return _all_states(self._run(inputs, output_hidden_states=True))

    def _run(self, inputs: Mapping[str, Any], **options: bool) -> Any:
        with torch.inference_mode():
            return self._network(**self._moved(inputs), **options, return_dict=True)

    def _moved(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        return {k: v.to(self.device) if isinstance(v, Tensor) else v for k, v in inputs.items()}


def common_width(vectors: Sequence[Floats]) -> dict[str, int]:
    """`{"width": ...}` if the `[example, feature]` vectors of all layers share one; else empty."""
    first, *others = {layer.shape[1] for layer in vectors}
    return {} if others else {"width": first}


def _all_states(output: Any) -> list[Tensor]:
    return [*output.hidden_states[:-1], output.last_hidden_state]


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
