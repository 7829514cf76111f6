"""Dropout whose masks belong to a draw, not to a row or a call."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from lindley.core.arrays import Bools
from lindley.core.errors import InputError

_BY_CHANNEL = {
    functional.dropout: False,
    functional.dropout1d: True,
    functional.dropout2d: True,
    functional.dropout3d: True,
}


class Masks(TorchFunctionMode):
    """The masks of one draw, for one forward pass. As a context, it takes over torch's dropout.

    Catching the calls, rather than replacing layers, also covers functional dropout and a layer
    that is used twice. Masks come from NumPy, so a draw is the same on every device.
    """

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._rng = np.random.default_rng(seed)
        self.n_used = 0

    def kept(self, shape: Sequence[int], rate: float) -> Bools:
        """The next mask, for one example."""
        self.n_used += rate > 0
        return self._rng.random(tuple(shape)) >= rate

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if func not in _BY_CHANNEL:
            return func(*args, **(kwargs or {}))
        return self._drop(_BY_CHANNEL[func], *args, **(kwargs or {}))

    def _drop(
        self, by_channel: bool, values: Tensor, p: float, training: bool, inplace: bool
    ) -> Tensor:
        if values.ndim < 2:
            raise InputError(
                f"Dropout met a tensor of shape {tuple(values.shape)}; it needs [example, ...]."
            )
        shape = (values.shape[1], *[1] * (values.ndim - 2)) if by_channel else values.shape[1:]
        factors = self.kept(shape, p) / (1 - p if p < 1 else 1)
        mask = torch.as_tensor(factors, dtype=values.dtype).to(values.device)
        return values.mul_(mask) if inplace else values * mask
