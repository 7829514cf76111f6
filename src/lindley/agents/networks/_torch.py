"""Devices, random state and outputs, handled without side effects on the user's torch."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from lindley.core.devices import is_out_of_memory
from lindley.core.errors import InputError


def usable_device(name: str) -> torch.device:
    """The device of that name, once it has been shown to work."""
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"The device {name!r} cannot be used: {str(error).splitlines()[0]} Choose cpu."
        ) from error


@contextmanager
def seeded(rng: np.random.Generator, device: torch.device) -> Iterator[None]:
    """Seed torch from `rng` and turn gradients on inside the block; restore both afterwards."""
    seed = int(rng.integers(2**63))
    accelerators = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(accelerators, device_type=device.type):
        # torch.manual_seed would also reseed the devices that are not restored.
        torch.default_generator.manual_seed(seed)
        for each in accelerators:
            state = torch.Generator(each).manual_seed(seed).get_state()
            torch.get_device_module(each).set_rng_state(state, each)
        with torch.inference_mode(False), torch.enable_grad():
            yield


def halved(n_rows: int, error: RuntimeError) -> int:
    """How many rows to try at once, if `n_rows` did not fit in memory; other errors are raised."""
    if not is_out_of_memory(error):
        raise error
    if n_rows <= 1:
        raise InputError(
            "The device has too little memory for this network, even for one row at a time. "
            "Free some, or use --device cpu."
        ) from error
    return (n_rows + 1) // 2


def logits_of(network: nn.Module, batch: Tensor) -> Tensor:
    """The network's output, which must be logits or log-probabilities, `[example, label]`."""
    output = network(batch)
    logits = getattr(output, "logits", output)
    if not isinstance(logits, Tensor) or logits.shape[:-1] != batch.shape[:1]:
        found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        raise InputError(
            f"For {len(batch)} rows the network gave {found}; it must give logits, "
            "[example, label]."
        )
    if len(logits) and (logits >= 0).all() and ((logits.sum(1) - 1).abs() < 1e-5).all():
        raise InputError("The network gives probabilities, not logits; remove its last softmax.")
    return logits
