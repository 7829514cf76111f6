import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from lindley import InputError

pytestmark = pytest.mark.extra

DINO = "facebook/dinov2-small"
SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 8,
}
PATCHES = {**SMALL, "image_size": 32, "patch_size": 8}


def test_dinov2_gives_its_documented_vector(encode, transformers, torch, images):
    processor = transformers.AutoImageProcessor.from_pretrained(DINO, backend="pil")
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(DINO)(
            **processor(images[0], return_tensors="pt")
        )
    assert_allclose(encode(images[:1], f"hf:{DINO}"), output.pooler_output, atol=1e-4)


def test_half_precision_differs_by_rounding(encode, vision, images):
    spec, *_ = vision("vit", **PATCHES)
    assert 0 < np.abs(encode(images, f"{spec}+bfloat16") - encode(images, spec)).max() < 0.1


def test_files_and_arrays_of_any_layout_agree(encode, vision, images, tmp_path):
    spec, model, pixels = vision("vit", **PATCHES)
    paths = [tmp_path / f"{index}.png" for index in range(3)]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    for form in (images, paths, images.transpose(0, 3, 1, 2) / 255):
        assert_allclose(encode(form, spec), model(pixels).last_hidden_state[:, 0], atol=1e-5)
    grey = images[..., 0]
    assert_allclose(encode(grey, spec), encode(np.stack([grey] * 3, axis=3), spec), atol=1e-6)


def test_the_mean_is_over_the_patches_of_the_layer_asked_for(encode, vision, images):
    spec, model, pixels = vision("dinov2_with_registers", **PATCHES, num_register_tokens=2)
    expected = model(pixels, output_hidden_states=True).hidden_states[1][:, -16:].mean(dim=1)
    assert_allclose(encode(images, f"{spec}@1+mean"), expected, atol=1e-5)


def test_a_convolutional_network_is_averaged_over_each_stage(representations, vision, images):
    spec, model, pixels = vision("resnet", embedding_size=4, hidden_sizes=[8, 12], depths=[1, 1])
    found = [each.inputs(np.arange(3)) for each in representations(images, f"{spec}@all")]
    assert [vectors.shape[1] for vectors in found] == [4, 8, 12]
    assert_allclose(found[-1], model(pixels).pooler_output.flatten(1), atol=1e-5)
    with pytest.raises(InputError, match=r"\+first has no meaning"):
        representations(images, f"{spec}+first")


def test_a_masked_autoencoder_sees_every_patch(encode, vision, images):
    spec, *_ = vision("vit_mae", **PATCHES)
    first, second = encode(images[[0, 0]], spec)
    assert_allclose(first, second, atol=1e-5)


def test_images_can_be_shown_at_another_size(representations, vision, images):
    spec, *_ = vision("vit", **PATCHES)
    (own,), (small,) = representations(images, spec), representations(images, f"{spec}+16px")
    assert (own.provenance["image_size"], small.provenance["image_size"]) == ([32, 32], [16, 16])
    assert not np.allclose(own.inputs(np.arange(3)), small.inputs(np.arange(3)), atol=1e-4)


def test_a_model_for_other_data_is_refused(representations, vision, tiny, images):
    with pytest.raises(InputError, match="no model for text"):
        representations(["owls"], vision("vit", **PATCHES)[0])
    with pytest.raises(InputError, match="no model for images"):
        representations(images, tiny()[0])
