"""Random streams named by their purpose, so that none depends on the order of execution."""

import hashlib

import numpy as np

from lindley.core.errors import InputError


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    """The generator for one purpose, such as `stream(seed, "order", repeat)`."""
    if seed < 0:
        raise InputError(f"The seed is {seed}; give a whole number from 0 up.")
    name = "\0".join(str(part) for part in purpose).encode("utf-8", "surrogatepass")
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(name).digest()[:16])])
