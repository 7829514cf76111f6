"""Images in files and in arrays, as pixels for encoders and as pictures for people."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from lindley.core.arrays import Ints, row_chunks
from lindley.core.errors import InputError
from lindley.core.items import ImageFiles, Items, Numbers
from lindley.core.values import plain
from lindley.encoders._pictures import opened, read_image

_LONGEST_SIDE = 64
_CHANNELS = (1, 3, 4)
_QUARTER_TURNS = (5, 6, 7, 8)


@plain("pixels")
@dataclass(frozen=True)
class Pixels:
    """A way to read images, all in one `shape`: `(height, width, channel)`."""

    shape: tuple[int, ...]

    @classmethod
    def fit(cls, items: Numbers | ImageFiles, rows: Ints) -> Self:
        """Files get the commonest size among `rows`, 64 a side at most."""
        if isinstance(items, Numbers):
            return cls(image_array(items).shape[1:])
        sizes: Counter[tuple[int, int]] = Counter()
        channels = 1
        for row in rows:
            with opened(items.paths[row]) as image:
                on_its_side = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
                sizes[size := (image.height, image.width) if on_its_side else image.size] += 1
                if Image.getmodebase(image.mode) != "L":
                    channels = 3
            if channels == 3 and 2 * sizes[size] > len(rows):  # No other file can change either.
                break
        commonest = sizes.most_common(1)[0][0]
        shrink = min(1, _LONGEST_SIDE / max(commonest))
        width, height = (max(1, round(side * shrink)) for side in commonest)
        return cls((height, width, channels))

    def read(self, items: Numbers | ImageFiles, rows: Ints) -> NDArray[Any]:
        """`[row, height, width, channel]`."""
        if isinstance(items, Numbers):
            return image_array(items)[rows]
        height, width, channels = self.shape
        mode = "L" if channels == 1 else "RGB"
        found = (read_image(items.paths[row]).convert(mode).resize((width, height)) for row in rows)
        return np.array([np.asarray(image) for image in found]).reshape(len(rows), *self.shape)


def image_array(items: Numbers) -> NDArray[Any]:
    """A view as `[row, height, width, channel]`, with one channel or three."""
    values = items.values
    side = math.isqrt(values.shape[-1])
    if values.ndim == 2 and side > 1 and side * side == values.shape[1]:
        return values.reshape(len(values), side, side, 1)
    if values.ndim == 3:
        return values[..., None]
    if values.ndim == 4 and values.shape[3] in _CHANNELS:
        return values[..., :3]
    if values.ndim == 4 and values.shape[1] in _CHANNELS:
        return np.moveaxis(values, 1, 3)[..., :3]
    raise InputError(
        f"This representation is for images, but a row of the data has the shape "
        f"{values.shape[1:]}. Give image files, [row, height, width(, colour)], or flat rows of "
        "square grey images; for other numbers, use raw or pca:DIM."
    )


def byte_images(items: Numbers) -> NDArray[np.uint8]:
    """`image_array` as bytes, from pixels that run from 0 to 1 or from 0 to 255."""
    images = image_array(items)
    if images.dtype == np.uint8:
        return images
    low, high = float(images.min()), float(images.max())
    if low < 0 or high > 255:
        raise InputError(
            f"The pixels run from {low:g} to {high:g}. Give them from 0 to 1 or from 0 to 255: "
            "the model does its own normalisation."
        )
    converted = np.empty(images.shape, np.uint8)
    for rows in row_chunks(len(images), images[0].size):
        converted[rows] = np.rint(images[rows] * (255.0 if high <= 1 else 1.0))
    return converted


def are_pictures(items: Items) -> bool:
    """Whether they are images for sure. Flat rows may be vectors whose width is a square."""
    if isinstance(items, Numbers):
        shape = items.values.shape
        return len(shape) == 3 or (len(shape) == 4 and not set(_CHANNELS).isdisjoint(shape[1::2]))
    return isinstance(items, ImageFiles)


def in_colour(images: NDArray[Any]) -> NDArray[np.uint8]:
    """`[image, height, width, channel]` in three colours, stretched from black to white."""
    shades = images.astype(np.float32)
    shades = 255 * (shades - shades.min()) / (np.ptp(shades) or 1)
    return np.broadcast_to(shades.round().astype(np.uint8), (*shades.shape[:3], 3))


def pictures_of(items: Items, rows: Ints, side: int) -> list[NDArray[np.uint8]]:
    """Those rows as `[height, width, 3]`, at most `side` a side; none unless `are_pictures`."""

    def shrunk(image: Image.Image) -> NDArray[np.uint8]:
        image.thumbnail((side, side))
        return np.asarray(image)

    if isinstance(items, ImageFiles):
        return [shrunk(read_image(items.paths[row])) for row in rows]
    if isinstance(items, Numbers) and are_pictures(items) and len(rows):
        return [shrunk(Image.fromarray(each)) for each in in_colour(image_array(items)[rows])]
    return []
