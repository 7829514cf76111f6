"""A trained network as a posterior (Gal & Ghahramani 2016), with consistent draws."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from torch import Tensor, nn

from lindley.agents._smoothing import smoothed
from lindley.agents.networks._masks import Masks
from lindley.agents.networks._modules import Staged
from lindley.agents.networks._torch import halved, logits_of, usable_device
from lindley.core.arrays import Floats
from lindley.core.errors import InputError

_ROUNDING = 0.01
_MATCHED_DRAWS = 32


class NetworkBelief:
    """A network in evaluation mode, with the steps before and after it.

    Args:
        network: It becomes the belief's own.
        prepare: Turns rows into the network's input.
        trust: The weight of the network against the uniform distribution.
        batch_size: The rows in one forward pass.
        typical_inputs: Unlabelled rows on which to match the predictive to the draws.
        sharpness: Without those, the factor on the predictive's logits.
    """

    def __init__(
        self,
        network: nn.Module,
        prepare: Callable[[NDArray[Any]], Tensor],
        trust: float,
        batch_size: int,
        typical_inputs: NDArray[Any] | None = None,
        *,
        sharpness: float = 1.0,
    ) -> None:
        self._given_sharpness = sharpness
        self.network, self._prepare = network.eval(), prepare
        self.trust, self._batch_size, self._typical_inputs = trust, batch_size, typical_inputs

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, label]`, from one pass with dropout off, so free of sampling error."""
        logits = self.sharpness * self._without_dropout(inputs)
        return smoothed(log_softmax(logits, axis=1), self.trust)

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

    @cached_property
    def sharpness(self) -> float:
        """With dropout off a network is surer than its draws are together; this factor evens it."""
        rows = self._typical_inputs
        if rows is None or not len(rows) or not self.trust:
            return self._given_sharpness
        target = np.exp(self._with_dropout(rows, tuple(range(_MATCHED_DRAWS)))).mean(axis=1)
        logits = self._without_dropout(rows).astype(np.float64).clip(min=-1e30)

        def loss(log_factor: float) -> float:
            return -float((target * log_softmax(np.exp(log_factor) * logits, axis=1)).sum())

        return math.exp(minimize_scalar(loss, bounds=(-5, 0), method="bounded").x)

    def _without_dropout(self, inputs: NDArray[Any]) -> Floats:
        return self._log_softmax(lambda batch: logits_of(self.network, batch), inputs)

    def _with_dropout(self, inputs: NDArray[Any], seeds: tuple[int, ...]) -> Floats:
        def logits(batch: Tensor) -> Tensor:
            if isinstance(self.network, Staged):
                shared = self.network.stem(batch)
                return torch.stack([self.network.drawn(shared, Masks(s)) for s in seeds], dim=1)
            return torch.stack([self._drawn(batch, Masks(s)) for s in seeds], dim=1)

        return self._log_softmax(logits, inputs)

    def _drawn(self, batch: Tensor, masks: Masks) -> Tensor:
        with masks:
            return logits_of(self.network, batch.clone())  # the network may work in place

    def _log_softmax(self, logits: Callable[[Tensor], Tensor], inputs: NDArray[Any]) -> Floats:
        return self._in_batches(lambda batch: logits(batch).float().log_softmax(-1), inputs)

    def _in_batches(self, forward: Callable[[Tensor], Tensor], inputs: NDArray[Any]) -> Floats:
        parts: list[Floats] = []
        done = 0
        while done < len(inputs) or not parts:
            rows = inputs[done : done + self._batch_size]
            try:
                with torch.no_grad():
                    parts.append(forward(self._prepare(rows)).cpu().numpy())
            except RuntimeError as error:
                self._batch_size = halved(len(rows), error)
            else:
                done += len(rows)
        values = np.concatenate(parts)
        if np.isnan(values).any():
            raise InputError("The network gave NaN. Check its inputs, or lower its learning rate.")
        return values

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

    belief: NetworkBelief
    seeds: tuple[int, ...]
    weights: None = None

    def log_likelihood(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, draw, label]`."""
        return self.belief.log_likelihood(inputs, self.seeds)


class DropoutPosterior(NetworkBelief):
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
        like = next((p for p in network.parameters() if p.is_floating_point()), torch.empty(0))
        takes_ids = any(isinstance(m, nn.Embedding | nn.EmbeddingBag) for m in network.modules())

        def prepare(inputs: NDArray[Any]) -> Tensor:
            batch = inputs.clone() if isinstance(inputs, Tensor) else torch.tensor(np.array(inputs))
            are_ids = takes_ids and not batch.is_floating_point()
            return batch.to(like.device, torch.int64 if are_ids else like.dtype)

        super().__init__(network, prepare, 1.0, batch_size)
