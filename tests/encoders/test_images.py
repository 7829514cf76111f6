import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.kernel_ridge import KernelRidge

from lindley import InputError
from lindley.core.items import Numbers
from lindley.encoders._images import byte_images


@pytest.fixture
def grey(rng):
    return rng.integers(0, 256, (4, 12, 12), dtype=np.uint8)


@pytest.fixture
def save(tmp_path):
    def write(images, **options):
        paths = [tmp_path / f"{index}.png" for index in range(len(images))]
        for image, path in zip(images, paths, strict=True):
            Image.fromarray(image).save(path, **options)
        return paths

    return write


def test_edges_are_the_same_however_the_images_are_held(encode, grey, save):
    expected = encode(grey, "edges")
    assert expected.shape == (4, 288)
    assert_allclose(np.linalg.norm(expected, axis=1), 1, rtol=1e-5)
    colour = np.repeat(grey[..., None], 3, axis=3)
    forms = [grey.reshape(4, 144), grey / 255, grey[:, None], colour, colour.transpose(0, 3, 1, 2)]
    for form in [*forms, save(grey)]:
        assert_allclose(encode(form, "edges"), expected, atol=1e-5)


def test_a_ramp_has_the_energy_of_its_slope_in_each_direction(encode):
    ramp = np.tile(np.arange(28.0), (1, 28, 1))
    by_direction = (encode(ramp, "edges").reshape(8, 36) ** 2).sum(axis=1)
    assert_allclose(by_direction, [0.5, 0.25, 0, 0, 0, 0, 0, 0.25], atol=1e-6)


def test_a_blank_image_has_no_edges(encode):
    assert_array_equal(encode(np.full((1, 9, 20), 7), "edges"), np.zeros((1, 288)))


def test_edges_refuse_rows_that_are_no_images(encode):
    with pytest.raises(InputError, match=r"for images.*\(10,\)"):
        encode(np.ones((3, 10)), "edges")


def test_edges_beat_pixels_on_few_digits(encode, real_data):
    with np.load(real_data / "mnist.npz") as mnist:
        images, labels = mnist["x_train"][:1300], mnist["y_train"][:1300]

    def accuracy(spec):
        inputs = encode(images, spec)
        inputs -= inputs.mean(axis=0)
        inputs /= np.sqrt((inputs**2).sum(axis=1).mean())
        ridge = KernelRidge(alpha=0.05, kernel="rbf", gamma=0.35)
        scores = ridge.fit(inputs[:300], np.eye(10)[labels[:300]] - 0.1).predict(inputs[300:])
        return (scores.argmax(axis=1) == labels[300:]).mean()

    assert accuracy("edges") > max(0.94, accuracy("raw") + 0.05)


def test_raw_gives_the_pixels_of_files(encode, grey, save, rng):
    assert_array_equal(encode(save(grey), "raw"), grey.reshape(4, -1))
    colour = rng.integers(0, 256, (2, 5, 7, 3), dtype=np.uint8)
    assert_array_equal(encode(save(colour), None), colour.reshape(2, -1))


def test_files_of_other_sizes_get_the_commonest_training_size_within_a_bound(encode, save):
    sizes = [(10, 10), (100, 200), (100, 200), (7, 7), (7, 7), (7, 7)]
    paths = save([np.full(size, 9, np.uint8) for size in sizes])
    assert_array_equal(encode(paths, "raw", fit_on=[0, 1, 2]), np.full((6, 32 * 64), 9))


def test_files_are_read_as_a_viewer_shows_them(encode, grey, save):
    assert_array_equal(encode(save(grey.astype(np.uint16) * 257), "raw"), grey.reshape(4, -1))
    assert_array_equal(encode(save(np.zeros((1, 2, 2, 4), np.uint8)), "raw"), 255)
    upside_down = Image.Exif()
    upside_down[274] = 3
    assert_array_equal(encode(save(grey, exif=upside_down), "raw"), grey.reshape(4, -1)[:, ::-1])


def test_a_photograph_on_its_side_sets_the_upright_size(encode, save):
    image, turned = np.arange(6, dtype=np.uint8).reshape(2, 3), Image.Exif()
    turned[274] = 6
    assert_array_equal(encode(save([image], exif=turned), "raw")[0], np.rot90(image, -1).ravel())


def test_a_damaged_file_is_named(encode, grey, save):
    paths = save(grey)
    paths[2].write_bytes(paths[2].read_bytes()[:60])
    with pytest.raises(InputError, match=r"2\.png cannot be read"):
        encode(paths, "edges")


def test_models_get_bytes_from_either_usual_range(grey):
    for values in (grey / 255, grey.astype(np.float16), grey.astype(int)):
        assert_array_equal(byte_images(Numbers(values))[..., 0], grey)
    with pytest.raises(InputError, match="run from -1 to"):
        byte_images(Numbers(np.array([[[-1.0, 1.0]]])))


def test_a_late_file_in_colour_makes_all_of_them_colour(encode, tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(5)]
    for path in paths:
        Image.new("RGB" if path == paths[-1] else "L", (4, 2), "white").save(path)
    assert encode(paths, "raw").shape == (5, 4 * 2 * 3)
