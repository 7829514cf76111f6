"""A trained network as a posterior (Gal & Ghahramani 2016), with consistent draws."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lindley.agents._smoothing import smoothed
from lindley.agents.networks._belief import PointBelief
from lindley.agents.networks._masks import Masks
from lindley.agents.networks._modules import Staged
from lindley.agents.networks._torch import usable_device
from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.scaling import Scaling

_ROUNDING = 0.01


class DropoutBelief(PointBelief):
    """A network whose dropout gives draws."""

    def sample(self, n: int, rng: np.random.Generator, /) -> "DropoutDraws":
        """`n` draws, each with one set of masks for all rows."""
        if n < 1:
            raise InputError(f"The number of draws is {n}; give a whole number from 1 up.")
        return DropoutDraws(self, tuple(rng.integers(2**63, size=n).tolist()))

    def log_likelihood(self, inputs: NDArray[Any], seeds: tuple[int, ...]) -> Floats:
        """`[example, draw, label]`, for the draws that have these seeds."""
        if not isinstance(self.network, Staged):
            self._require_usable_draws(inputs[:2], seeds[0])
        return smoothed(self._with_dropout(inputs, seeds), self.trust)

    def _with_dropout(self, inputs: NDArray[Any], seeds: tuple[int, ...]) -> Floats:
        def logits(batch: Tensor) -> Tensor:
            if isinstance(self.network, Staged):
                shared = self.network.stem(batch)
                return torch.stack([self.network.drawn(shared, Masks(s)) for s in seeds], dim=1)
            return torch.stack([self._drawn(batch, Masks(s)) for s in seeds], dim=1)

        return self._log_softmax(logits, inputs)

    def _drawn(self, batch: Tensor, masks: Masks) -> Tensor:
        with masks:
            return self._logits(batch.clone())  # The network may work in place.

    def _require_usable_draws(self, pair: NDArray[Any], seed: int) -> None:
        masks = Masks(seed)
        alone = self._log_softmax(lambda batch: self._drawn(batch, masks), pair[-1:])
        if not masks.n_used:
            raise InputError(
                "The network uses no dropout, so all its draws would be the same. Add a layer "
                "such as nn.Dropout(0.5), or score an ensemble with `lindley.score`."
            )
        together = self._with_dropout(pair, (seed,))[-1:, 0]
        if not np.allclose(np.exp(together), np.exp(alone), rtol=0, atol=_ROUNDING):
            raise InputError(
                "The network's output for a row changes with the call or with the other rows, so "
                "its draws are no fixed functions. Keep the examples on the first axis at each "
                "dropout, and use no other noise or batch statistics in evaluation mode."
            )


@dataclass(frozen=True)
class DropoutDraws:
    """Draws of equal weight. Each is a seed, from which its masks are made anew in every pass."""

    belief: DropoutBelief
    seeds: tuple[int, ...]
    weights: None = None

    def log_likelihood(self, inputs: NDArray[Any], /) -> Floats:
        return self.belief.log_likelihood(inputs, self.seeds)


class DropoutPosterior(DropoutBelief):
    """The MC dropout posterior of a module that is already trained.

    It works on a copy, so the module keeps its weights, buffers and modes, and training it further
    changes no draw.

    Args:
        module: Maps a batch of inputs, unscaled and in the shape given, to logits or
            log-probabilities. Its dropout may be layers or calls of `torch.nn.functional`.
        device: Where the copy runs; by default where the module is.
        batch_size: The rows in one forward pass.
    """

    def __init__(
        self, module: nn.Module, *, device: str | None = None, batch_size: int = 256
    ) -> None:
        if not isinstance(module, nn.Module):
            raise InputError(f"Got a {type(module).__name__}; give a trained torch.nn.Module.")
        if batch_size < 1:
            raise InputError(f"The batch size is {batch_size}; give a whole number from 1 up.")
        network = deepcopy(module).to(None if device is None else usable_device(device))
        # `_tensor` applies no scaling, since the inputs may have any shape.
        super().__init__(network.eval(), Scaling.identity(0), 1.0, batch_size=batch_size)

    def _tensor(self, inputs: NDArray[Any]) -> Tensor:
        batch = inputs.clone() if isinstance(inputs, Tensor) else torch.tensor(np.array(inputs))
        like = next((p for p in self.network.parameters() if p.is_floating_point()), torch.empty(0))
        are_ids = not batch.is_floating_point() and any(
            isinstance(each, nn.Embedding | nn.EmbeddingBag) for each in self.network.modules()
        )
        return batch.to(like.device, torch.int64 if are_ids else like.dtype)
