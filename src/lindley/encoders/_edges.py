"""The energy of oriented edges: a representation of small images that needs no model."""

import math
from dataclasses import dataclass

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.items import ImageFiles, Items, Numbers
from lindley.core.values import plain
from lindley.encoders._encoding import Encoding, Unfitted, in_chunks
from lindley.encoders._images import Pixels

_DIRECTIONS = 8
_CELLS = 6
_CELL_SPREAD = 0.65
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def edges(items: Items) -> Unfitted:
    """All that is fitted is the size at which files are read."""
    steps = ["image size"] if isinstance(items, ImageFiles) else []
    return Unfitted(lambda *training: EdgeEnergy(Pixels.fit(*training)), steps, is_slow=bool(steps))


@plain("edges")
@dataclass(frozen=True, eq=False)
class EdgeEnergy:
    """288 numbers of norm 1 for an image of any size; a blank image gets zeros.

    The grey gradient is rectified along 8 directions, squared, averaged over 6 × 6 overlapping
    cells, and square-rooted.
    """

    pixels: Pixels

    def __call__(self, items: Numbers | ImageFiles, rows: Ints, /) -> Encoding:
        height, width, channels = self.pixels.shape

        def encode(chunk: Ints) -> Floats:
            images = self.pixels.read(items, chunk).astype(np.float32)
            return _edge_energy(images @ _LUMA if channels == 3 else images[..., 0])

        # Small chunks stay in the processor's cache between the passes over them.
        return in_chunks(encode, rows, _DIRECTIONS * _CELLS**2, 64 * height * width)


def _edge_energy(images: Floats) -> Floats:
    n, height, width = images.shape
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), mode="edge")
    down, across = padded[:, 2:] - padded[:, :-2], padded[:, :, 2:] - padded[:, :, :-2]
    down = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
    across = across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]
    over_height, over_width = _cell_weights(height), _cell_weights(width).T
    energy = np.empty((n, _DIRECTIONS, _CELLS, _CELLS), np.float32)
    for direction in range(_DIRECTIONS):
        angle = 2 * math.pi * direction / _DIRECTIONS
        slope = np.maximum(math.cos(angle) * across + math.sin(angle) * down, 0)
        pooled = np.square(slope, out=slope).reshape(-1, width) @ over_width
        energy[:, direction] = over_height @ pooled.reshape(n, height, _CELLS)
    flat = energy.reshape(n, -1)
    total = flat.sum(axis=1, keepdims=True)
    return np.sqrt(flat / np.where(total > 0, total, 1))


def _cell_weights(side: int) -> Floats:
    """`[cell, pixel]`: a bell around each cell's centre, so that a small shift changes little."""
    centres = (np.arange(_CELLS) + 1) / (_CELLS + 1)
    positions = (np.arange(side) + 0.5) / side
    distances = (positions - centres[:, None]) * (_CELLS + 1)
    weights = np.exp(-0.5 * (distances / _CELL_SPREAD) ** 2)
    # Weights this small would make denormal numbers, which are slow.
    return np.where(weights > 1e-6, weights, 0).astype(np.float32)
