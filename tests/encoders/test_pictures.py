"""Files with more than eight bits keep their contrast, and which of them are brighter."""

import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from lindley.encoders._pictures import read_image

RAMP = np.arange(256).reshape(16, 16)


@pytest.fixture
def shown(tmp_path):
    def read(values, suffix="tif"):
        Image.fromarray(values).save(path := tmp_path / f"picture.{suffix}")
        return np.asarray(read_image(path))[..., 0]

    return read


@pytest.mark.parametrize(
    ("white", "dtype", "suffix"),
    [
        (1, "f4", "tif"),
        (255, "f4", "tif"),
        (255, "i4", "tif"),
        (4095, "u2", "png"),
        (4095, ">u2", "tif"),
        (65535, "u2", "png"),
    ],
)
@pytest.mark.parametrize("light", [1, 0.25])
def test_the_usual_scales_keep_contrast_and_brightness(shown, white, dtype, suffix, light):
    levels = np.floor(RAMP * light)
    stored = (levels * white / 255).astype(dtype)
    assert_array_equal(shown(stored, suffix), levels)


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (-2.5, 3), (0, 1.02), (0, 1e6)])
def test_other_values_are_shown_on_their_own_range(shown, low, high):
    assert_array_equal(shown((low + RAMP / 255 * (high - low)).astype("f4")), RAMP)


def test_values_that_are_not_finite_leave_the_others_alone(shown):
    assert shown(np.array([[np.nan, 0.2, np.inf, -np.inf]], "f4")).tolist() == [[0, 51, 255, 0]]
    assert not shown(np.full((2, 2), np.nan, "f4")).any()


def test_a_dark_picture_in_bytes_stays_dark(shown):
    dark = np.stack([RAMP % 16] * 3, axis=2).astype("u1")
    assert_array_equal(shown(dark, "png"), RAMP % 16)


@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_colour_keeps_its_contrast(tmp_path, white):
    def chunk(content):
        length, checksum = len(content) - 4, zlib.crc32(content)
        return struct.pack(">I", length) + content + struct.pack(">I", checksum)

    colours = np.stack([RAMP, RAMP.T, 255 - RAMP], axis=2)
    rows = b"".join(b"\0" + row.tobytes() for row in (colours * white // 255).astype(">u2"))
    header = b"IHDR" + struct.pack(">IIBBBBB", 16, 16, 16, 2, 0, 0, 0)
    chunks = map(chunk, (header, b"IDAT" + zlib.compress(rows), b"IEND"))
    (path := tmp_path / "deep.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    assert_allclose(np.asarray(read_image(path), int), colours, atol=16 if white == 4095 else 0)
