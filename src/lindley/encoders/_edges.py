"""The energy of oriented edges: a representation of small images that needs no model."""

import math

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.items import ImageFiles, Numbers
from lindley.encoders._encoding import Encode, in_chunks
from lindley.encoders._images import pixels

_DIRECTIONS = 8
_CELLS = 6
_CELL_SPREAD = 0.65
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def edges(items: Numbers | ImageFiles, fit_rows: Ints) -> Encode:
    """288 numbers of norm 1 for an image of any size; a blank image gets zeros.

    The grey gradient is rectified along 8 directions, squared, averaged over 6 × 6 overlapping
    cells, and square-rooted.
    """
    images = pixels(items, fit_rows)
    height, width, channels = images.shape

    def encode(rows: Ints) -> Floats:
        chunk = images.read(rows).astype(np.float32)
        return _edge_energy(chunk @ _LUMA if channels == 3 else chunk[..., 0])

    # Small chunks stay in the processor's cache between the passes over them.
    return in_chunks(encode, _DIRECTIONS * _CELLS**2, 64 * height * width)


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
