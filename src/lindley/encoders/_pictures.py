"""Image files, as a viewer shows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, ImageOps

from lindley.core.arrays import Floats
from lindley.core.errors import InputError

# The usual values of white: in floats, in bytes, from a camera's 12 bits, and in 16 bits.
_WHITES = (1, 2**8 - 1, 2**12 - 1, 2**16 - 1)
_FEWEST_LEVELS = 16


def read_image(path: Path) -> Image.Image:
    """The picture as a viewer shows it: upright, in RGB, and on white where it is transparent."""
    with opened(path) as stored:
        is_deep_colour = any("RGB;16" in str(tile.args) for tile in stored.tile)
        ImageOps.exif_transpose(stored, in_place=True)
        image: Image.Image = stored
        if image.mode.startswith(("I", "F")):  # Pillow would round these, and clip them at 255.
            image = _in_bytes(np.asarray(image, np.float64))
        elif is_deep_colour and np.asarray(image).max() < 2**4:
            # Of 12 bits of colour in 16, Pillow reads only the four in the upper byte.
            image = image.point(lambda level: level * 17)
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB")


def _in_bytes(values: Floats) -> Image.Image:
    """Grey values as bytes. White is the first usual value that none exceeds, or the brightest.

    Stretching each picture to its own range would hide which pictures are brighter. Black is 0, or
    the darkest value if that is negative. NaN becomes black too.
    """
    finite = values[np.isfinite(values)]
    black, brightest = finite.min(initial=0), finite.max(initial=0)
    white = next((white for white in _WHITES if brightest <= white), brightest)
    if 1 < brightest < _FEWEST_LEVELS:
        white = brightest
    levels = np.nan_to_num(255 * (values - black) / (white - black))
    return Image.fromarray(np.rint(levels.clip(0, 255)).astype(np.uint8))


@contextmanager
def opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    """The stored image; any failure to read it inside the block names the file."""
    try:
        with Image.open(path) as image:
            yield image
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path} cannot be read as an image ({error}). Replace it, or move it away."
        ) from error
