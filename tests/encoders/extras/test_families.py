"""Models that are not one plain stack of layers, against what transformers itself gives."""

from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lindley import InputError, LindleyWarning, load
from lindley.execution import Runtime
from lindley.representations import encode_names

pytestmark = pytest.mark.extra

CLOSE = {"atol": 2e-5, "rtol": 1e-4}
SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 8,
}
PATCHES = {**SMALL, "image_size": 16, "patch_size": 8}
TOKENS = {**SMALL, "vocab_size": 200, "max_position_embeddings": 12, "eos_token_id": 3}
GEMMA = {**SMALL, "vocab_size": 200, "num_key_value_heads": 1, "head_dim": 8}
TEXTS = ["owls", "a b", "c"]


@pytest.fixture
def save(tmp_path, transformers, torch, letters):
    """Save a small random model of a class, for texts and images; returns its spec and itself."""

    def run(name, tokenizer=None, **settings):
        family = getattr(transformers, name)
        torch.manual_seed(0)
        model = family(family.config_class(**settings)).eval().requires_grad_(False)
        processor = transformers.ViTImageProcessorPil(size={"height": 16, "width": 16})
        for part in (model, tokenizer or letters(), processor):
            part.save_pretrained(tmp_path / name)
        return f"hf:{tmp_path / name}", model

    return run


@pytest.fixture
def images(rng):
    return rng.integers(0, 256, (3, 16, 16, 3), dtype=np.uint8)


@pytest.fixture
def pixels(images, torch):
    return torch.from_numpy(images).permute(0, 3, 1, 2) / 127.5 - 1


@pytest.fixture
def batch(letters):
    return letters()(TEXTS, padding=True, return_tensors="pt", return_token_type_ids=False)


@pytest.mark.parametrize("name", ["CLIPModel", "SiglipModel"])
def test_an_image_gets_the_joint_embedding_unless_a_layer_is_named(
    encode, save, images, pixels, name
):
    spec, model = save(name, vision_config=PATCHES, text_config=TOKENS)
    assert_allclose(encode(images, spec), model.get_image_features(pixels).pooler_output, **CLOSE)
    last = model.vision_model(pixels).last_hidden_state
    expected = last[:, 0] if name == "CLIPModel" else last.mean(dim=1)
    assert_allclose(encode(images, f"{spec}@2"), expected, **CLOSE)


def test_names_of_images_go_through_the_text_half(representations, encode, save, images):
    def names(spec):
        (found,) = representations(images, spec)
        return encode_names(found, load(images), ["b", "c"], Runtime(progress=False))

    tokens = {**TOKENS, "max_position_embeddings": 20}
    spec, _ = save("CLIPModel", vision_config=PATCHES, text_config=tokens, projection_dim=5)
    assert_allclose(names(f"{spec}+16px"), encode(["a photo of a b.", "a photo of a c."], spec))
    assert names(f"{spec}@2") is None
    assert names(save("CLIPVisionModelWithProjection", **PATCHES)[0]) is None


def test_a_text_gets_clips_embedding_and_a_long_one_the_mean_over_its_parts(encode, save, batch):
    spec, model = save("CLIPModel", vision_config=PATCHES, text_config=TOKENS, projection_dim=5)
    with pytest.warns(LindleyWarning, match="more than 12 tokens"):
        found = encode([*TEXTS, "little badger", "little", "badger"], spec)
    assert_allclose(found[3], found[4:].mean(axis=0), **CLOSE)
    assert_allclose(found[:3], model.get_text_features(**batch).pooler_output, **CLOSE)
    assert encode(TEXTS, f"{spec}+mean").shape == (3, 16)


def test_siglip_reads_texts_padded_to_its_full_length_as_in_training(encode, save, letters):
    tokenizer = letters(model_input_names=["input_ids"])
    spec, model = save("SiglipModel", tokenizer, vision_config=PATCHES, text_config=TOKENS)
    inputs = tokenizer(TEXTS, padding="max_length", max_length=12, return_tensors="pt")
    assert_allclose(encode(TEXTS, spec), model.get_text_features(**inputs).pooler_output, **CLOSE)


def test_a_half_of_clip_that_was_saved_alone_keeps_its_projection(encode, save, images, pixels):
    spec, model = save("CLIPVisionModelWithProjection", **PATCHES, projection_dim=5)
    assert_allclose(encode(images, spec), model(pixels).image_embeds, **CLOSE)
    assert encode(images, f"{spec}+untrained").shape == (3, 5)


def test_a_classifier_made_from_clip_gets_no_random_projection(encode, save, images, pixels):
    spec, model = save("CLIPForImageClassification", vision_config=PATCHES, text_config=TOKENS)
    expected = model.vision_model(pixels).last_hidden_state[:, 0]
    assert_allclose(encode(images, spec), expected, **CLOSE)


@pytest.mark.parametrize("name", ["DPRQuestionEncoder", "DPRContextEncoder"])
def test_dpr_gives_its_embedding_of_a_text_and_its_states_of_words(encode, save, batch, name):
    spec, model = save(name, **TOKENS, projection_dim=5)
    output = model(**batch, output_hidden_states=True)
    assert_allclose(encode(TEXTS, spec), output.pooler_output, **CLOSE)
    assert_allclose(encode([["a", "b"]], f"{spec}@1"), output.hidden_states[1][1, 1:3], **CLOSE)


@pytest.mark.parametrize(
    ("name", "settings", "part"),
    [
        (
            "T5GemmaForConditionalGeneration",
            {"encoder": GEMMA, "decoder": GEMMA, "vocab_size": 200},
            "model.encoder",
        ),
        ("Gemma3ForCausalLM", GEMMA, "model"),
        (
            "Gemma3ForConditionalGeneration",
            {"text_config": GEMMA, "vision_config": PATCHES, "mm_tokens_per_image": 4},
            "model.language_model",
        ),
    ],
)
def test_gemma_models_read_words(encode, save, letters, states, name, settings, part):
    spec, model = save(name, **settings)
    expected = states(model.get_submodule(part), letters().encode("a b"))[-1, 1:-1]
    assert_allclose(encode([["a", "b"]], spec), expected, **CLOSE)


def test_gemma_3_reads_images_through_its_vision_tower(encode, save, images, pixels):
    spec, model = save(
        "Gemma3ForConditionalGeneration",
        text_config=GEMMA,
        vision_config={**PATCHES, "vision_use_head": False},
        mm_tokens_per_image=4,
    )
    expected = model.model.vision_tower(pixels).last_hidden_state.mean(dim=1)
    assert_allclose(encode(images, spec), expected, **CLOSE)


@pytest.mark.skipif(find_spec("torchvision"), reason="nothing is missing")
def test_dinov3_names_the_library_that_it_needs(encode, save, images, tmp_path):
    spec, _ = save("DINOv3ViTModel", **PATCHES)
    processor = tmp_path / "DINOv3ViTModel/preprocessor_config.json"
    processor.write_text('{"image_processor_type": "DINOv3ViTImageProcessorFast"}')
    with pytest.raises(InputError, match=r"(?i)torchvision.*install"):
        encode(images, spec)


@pytest.mark.skipif(find_spec("timm"), reason="nothing is missing")
def test_a_timm_model_gets_the_whole_advice(encode, images, tmp_path):
    config = '{"architecture": "resnet18", "num_classes": 2, "pretrained_cfg": {}}'
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(InputError, match="pip install timm"):
        encode(images, f"hf:{tmp_path}+untrained")
