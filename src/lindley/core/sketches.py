"""Rough vectors that tell near copies apart from other rows, before there is any representation."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.items import Column, ImageFiles, Numbers, Table, Texts

_TEXT_WIDTH, _CATEGORY_WIDTH, _PICTURE_SIDE = 128, 64, 8
_GRAM, _BYTES_READ, _HASH_BITS = 4, 1000, 20
# Fibonacci hashing: 2^32 over the golden ratio.
_MULTIPLIER = np.uint32(0x9E3779B1)


def sketches(items: Numbers | Table | Texts | ImageFiles, rows: Ints) -> NDArray[Any]:
    """`[row, feature]`; rows that are written almost alike get vectors that are almost equal."""
    match items:
        case Numbers(values):
            return values if len(rows) == len(values) else values[rows]
        case Texts():
            return _of_texts(items.row_keys(rows))
        case Table(columns):
            return np.hstack([_of_column(each, rows) for each in columns])
        case ImageFiles(paths):
            return np.array([_of_picture(paths[row]) for row in rows])


def _of_column(column: Column, rows: Ints) -> NDArray[Any]:
    values = column.values[rows]
    if column.type == "text":
        return np.asarray(_of_texts(column.words)[values])
    if column.type == "category":
        width = min(len(column.words), _CATEGORY_WIDTH)
        return np.asarray(values[:, None] % width == np.arange(width), np.float32)
    values = values.reshape(len(rows), -1)
    if not len(known := values[~np.isnan(values[:, 0])]):
        return np.zeros((len(rows), 1), np.float32)
    standardised = (values - known.mean(axis=0)) / (np.linalg.norm(known.std(axis=0)) or 1)
    return np.asarray(np.nan_to_num(standardised), np.float32)


def _of_texts(texts: Sequence[str]) -> Floats:
    """The tf-idf vectors of each text's sequences of four bytes, hashed into a few features."""
    chunks = list(row_chunks(len(texts), _BYTES_READ))
    counts = sum(np.bincount(_grams(texts[each])[1], minlength=2**_HASH_BITS) for each in chunks)
    signs = np.where(np.arange(2**_HASH_BITS) // _TEXT_WIDTH % 2, 1, -1)
    weights = signs * np.log1p(len(texts) / np.maximum(counts, 1))
    vectors = np.empty((len(texts), _TEXT_WIDTH), np.float32)
    for each in chunks:
        owners, grams = _grams(texts[each])
        cells = owners * _TEXT_WIDTH + grams % _TEXT_WIDTH
        vectors[each] = np.bincount(cells, weights[grams], vectors[each].size).reshape(
            -1, _TEXT_WIDTH
        )
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9))


def _grams(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """For each sequence of four bytes, the position of its text, and its hash."""
    encoded = [
        f" {each.casefold()} ".encode(errors="replace")[:_BYTES_READ].ljust(_GRAM) for each in texts
    ]
    owners = np.arange(len(texts)).repeat(list(map(len, encoded)))
    windows = np.lib.stride_tricks.sliding_window_view(
        np.frombuffer(b"".join(encoded), np.uint8), _GRAM
    )
    is_whole = owners[: len(windows)] == owners[_GRAM - 1 :]
    hashes = windows[is_whole].view("<u4")[:, 0] * _MULTIPLIER >> (32 - _HASH_BITS)
    return owners[: len(windows)][is_whole], hashes.astype(np.intp)


def _of_picture(path: Path) -> NDArray[np.uint8]:
    small = Image.new("RGB", (_PICTURE_SIDE, _PICTURE_SIDE))
    # An encoder that needs the picture names the file that cannot be read.
    with (
        suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError),
        Image.open(path) as image,
    ):
        image.draft("RGB", small.size)
        small = image.convert("RGB").resize(small.size)
    return np.asarray(small).ravel()
