"""Images for people to look at."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lindley.core.arrays import Ints
from lindley.core.items import ImageFiles, Items, Numbers
from lindley.encoders._images import image_array
from lindley.encoders._pictures import read_image


def are_pictures(items: Items) -> bool:
    """Whether they are images for sure. Flat rows may be vectors whose width is a square."""
    if isinstance(items, Numbers):
        shape = items.values.shape
        return len(shape) == 3 or (len(shape) == 4 and not {1, 3, 4}.isdisjoint(shape[1::2]))
    return isinstance(items, ImageFiles)


def in_colour(images: NDArray[Any]) -> NDArray[np.uint8]:
    """`[image, height, width, channel]` in three colours, stretched from black to white."""
    shades = images.astype(np.float32)
    shades = 255 * (shades - shades.min()) / (np.ptp(shades) or 1)
    return np.broadcast_to(shades.round().astype(np.uint8), (*shades.shape[:3], 3))


def pictures_of(items: Items, rows: Ints, side: int) -> list[NDArray[np.uint8]]:
    """Those rows as `[height, width, 3]`, at most `side` a side; none unless `are_pictures`."""
    pictures: list[NDArray[np.uint8]] = []
    if not are_pictures(items) or not len(rows):
        return pictures
    if isinstance(items, Numbers):
        coloured = in_colour(image_array(items)[rows])
    for at, row in enumerate(rows):
        image = (
            read_image(items.paths[row])
            if isinstance(items, ImageFiles)
            else Image.fromarray(coloured[at])
        )
        image.thumbnail((side, side))
        pictures.append(np.asarray(image))
    return pictures
