import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lindley import InputError, LindleyWarning
from lindley.encoders.huggingface import Checkpoint, Settings

pytestmark = pytest.mark.extra

CLOSE = {"atol": 2e-5, "rtol": 1e-4}


def pipeline(pooling, *later, **text):
    kinds = enumerate(["Transformer", "Pooling", *later])
    return {
        "modules.json": [
            {"path": f"{i}_{k}", "type": f"sentence_transformers.models.{k}"} for i, k in kinds
        ],
        "1_Pooling/config.json": pooling,
        "sentence_bert_config.json": text,
    }


@pytest.mark.filterwarnings("ignore:tfidf")
def test_minilm_matches_the_pipeline_on_its_model_card(encode, transformers, torch):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    texts = ["This is an example sentence", "Each sentence is converted", "", "owls hunt " * 70]
    batch = transformers.AutoTokenizer.from_pretrained(name)(
        texts, padding=True, return_tensors="pt"
    )
    assert 128 < batch["input_ids"].shape[1] <= 256  # Its tokenizer.json would cut at 128.
    with torch.no_grad():
        last = transformers.AutoModel.from_pretrained(name)(**batch).last_hidden_state
    mask = batch["attention_mask"][..., None]
    means = (last * mask).sum(dim=1) / mask.sum(dim=1)
    assert_allclose(encode(texts, f"hf:{name}"), torch.nn.functional.normalize(means), atol=1e-6)
    assert_allclose(encode(texts, f"hf:{name}+mean"), means, atol=1e-5)
    first_block = encode(texts, "text")[:, :384]
    assert_allclose(first_block, torch.nn.functional.normalize(means), atol=1e-5)


@pytest.mark.parametrize(
    ("texts", "minor"),
    [
        (["Where is my parcel?", "The MRI shows hepatic steatosis."], slice(384, None)),
        (["Kargom nerede kaldı?", "Parayı geri istiyorum"], slice(0, 384)),
        (["我的包裹在哪里", "मुझे पैसे वापस चाहिए"], slice(0, 384)),
    ],
)
def test_tfidf_leads_where_the_encoder_does_not_know_the_language(representations, texts, minor):
    assert representations(texts, "text")[0].minor_block == minor


def test_the_default_encoder_needs_no_connection_once_downloaded(encode, monkeypatch, tmp_path):
    texts = ["owls hunt mice", "mice eat corn", "corn"]
    together = encode(texts, "text")[:, :384]
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path))
    assert_allclose(encode(texts[1:], "text")[:, :384], together[1:], atol=1e-6)


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda s: s[0]),
        ({"pooling_mode": "lasttoken"}, lambda s: s[-1]),
        ({"pooling_mode_mean_sqrt_len_tokens": True}, lambda s: s.sum(axis=0) / 2),
        ({"pooling_mode_weightedmean_tokens": True}, lambda s: np.array([1, 2, 3, 4]) @ s / 10),
    ],
)
def test_a_models_own_pooling_and_case_are_followed(encode, tiny, states, pooling, pool):
    spec, model, tokenizer = tiny(files=pipeline(pooling, do_lower_case=True))
    assert_allclose(
        encode(["AB"], spec)[0], pool(states(model, tokenizer.encode("ab"))[-1]), **CLOSE
    )


def test_a_projection_follows_the_last_layer_only(encode, tiny, states, rng):
    from safetensors.numpy import save_file

    files = pipeline({"pooling_mode": "cls"}, "Dense", "Normalize")
    files["2_Dense/config.json"] = {"activation_function": "torch.nn.modules.activation.Tanh"}
    spec, model, tokenizer = tiny(files=files)
    weight, bias = rng.normal(size=(5, 16)).astype("f4") / 4, rng.normal(size=5).astype("f4")
    save_file(
        {"linear.weight": weight, "linear.bias": bias}, Path(spec[3:], "2_Dense/model.safetensors")
    )
    first = states(model, tokenizer.encode("ab"))[:, 0]
    for layer, expected in ((3, np.tanh(weight @ first[3] + bias)), (2, first[2])):
        assert_allclose(
            encode(["ab"], f"{spec}@{layer}")[0], expected / np.linalg.norm(expected), **CLOSE
        )


def test_a_pipeline_that_cannot_be_followed_is_refused(encode, tiny):
    spec, *_ = tiny(files=pipeline({"pooling_mode_max_tokens": True}))
    with pytest.raises(InputError, match=r"pooling by max_tokens.*\+mean"):
        encode(["ab"], spec)
    assert encode(["ab"], f"{spec}+mean").shape == (1, 16)


def prompted(pooling, **text):
    model = {"prompts": {"query": "q: ", "document": "d: "}, "default_prompt_name": "query"}
    return pipeline(pooling, **text) | {"config_sentence_transformers.json": model}


@pytest.mark.parametrize(
    ("mode", "include_prompt", "weights"),
    [
        ("mean", True, [1, 1, 1, 1, 1, 1]),
        ("mean", False, [0, 0, 0, 1, 1, 1]),
        ("weightedmean", False, [0, 0, 0, 4, 5, 6]),
    ],
)
def test_a_default_prompt_starts_each_text_and_each_part_of_a_long_one(
    encode, tiny, states, mode, include_prompt, weights
):
    pooling = {"pooling_mode": mode, "include_prompt": include_prompt}
    spec, model, tokenizer = tiny(files=prompted(pooling, max_seq_length=6))
    with pytest.warns(LindleyWarning, match="1 of 3 texts"):
        whole, *parts = encode(["a b c d", "a b", "c d"], spec)
    last = states(model, tokenizer.encode("q: a b"))[-1]
    assert_allclose(parts[0], np.average(last, axis=0, weights=weights), **CLOSE)
    assert_allclose(whole, np.mean(parts, axis=0), **CLOSE)


def test_the_output_is_truncated_after_it_is_normalised(encode, tiny, states):
    files = pipeline({"pooling_mode": "cls"}, "Normalize")
    files["config_sentence_transformers.json"] = {"truncate_dim": 5, "default_prompt_name": None}
    spec, model, tokenizer = tiny(files=files)
    first = states(model, tokenizer.encode("ab"))[-1, 0]
    assert_allclose(encode(["ab"], spec)[0], first[:5] / np.linalg.norm(first), **CLOSE)
    assert encode(["ab"], f"{spec}@2").shape == (1, 16)


@pytest.mark.parametrize("width", [5, 16])
def test_a_residual_is_added_to_a_projection(encode, tiny, states, rng, width):
    from safetensors.numpy import save_file

    files = pipeline({"pooling_mode": "cls"}, "Dense")
    files["2_Dense/config.json"] = {"use_residual": True, "module_input_name": "sentence_embedding"}
    spec, model, tokenizer = tiny(files=files)
    weight, residual = rng.normal(size=(2, width, 16)).astype("f4") / 4
    weights = {"linear.weight": weight} | ({} if width == 16 else {"residual.weight": residual})
    save_file(weights, Path(spec[3:], "2_Dense/model.safetensors"))
    first = states(model, tokenizer.encode("ab"))[-1, 0]
    expected = np.tanh(weight @ first) + (first if width == 16 else residual @ first)
    assert_allclose(encode(["ab"], spec)[0], expected, **CLOSE)


def modules(*types):
    return [{"path": f"{index}_", "type": name} for index, name in enumerate(types)]


TRANSFORMER, POOLING, DENSE = (
    f"sentence_transformers.models.{kind}" for kind in ("Transformer", "Pooling", "Dense")
)


@pytest.mark.parametrize(
    ("file", "content", "named"),
    [
        ("modules.json", modules(TRANSFORMER, DENSE, POOLING), "Transformer, Dense, Pooling"),
        ("modules.json", modules("custom.Transformer", POOLING), "custom.Transformer"),
        ("modules.json", modules(TRANSFORMER, POOLING), "lacks its config.json"),
        ("1_Pooling/config.json", {"pooling_mode": "mean", "centred": False}, "centred"),
        ("2_Normalize/config.json", {"module_input_name": "token_embeddings"}, "token_embeddings"),
        ("config_sentence_transformers.json", {"whitening": 8}, "whitening = 8"),
        ("sentence_bert_config.json", {"transformer_task": "fill-mask"}, "fill-mask"),
        ("sentence_bert_config.json", {"modality_config": {"message": {}}}, "a chat template"),
    ],
)
def test_what_might_change_the_vectors_is_refused_by_name(tmp_path, file, content, named):
    from lindley.encoders.huggingface._sentence_transformers import read_pipeline

    for name, each in (pipeline({"pooling_mode": "mean"}, "Normalize") | {file: content}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(each))
    with pytest.raises(InputError, match=rf"{named}.*\+mean"):
        read_pipeline(Settings(Checkpoint(str(tmp_path), "", on_hub=False), "texts"))


def test_a_long_text_is_the_mean_of_its_parts(encode, tiny):
    spec, *_ = tiny(files=pipeline({"pooling_mode": "mean"}, max_seq_length=6))
    with pytest.warns(LindleyWarning, match="1 of 4 texts have more than 6 tokens"):
        whole, *parts = encode(["a b c d e f g h i", "a b c", "d e f", "g h i"], spec)
    assert_allclose(whole, np.mean(parts, axis=0), **CLOSE)


def test_the_start_token_of_a_decoder_is_left_out_of_a_text(encode, tiny, states, transformers):
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    spec, model, _ = tiny("gpt2", tokenizer)
    last = states(model, [tokenizer.bos_token_id, *tokenizer.encode("owls hunt")])[-1]
    found, blank = encode(["owls hunt", ""], spec)
    assert_allclose(found, last[1:].mean(axis=0), **CLOSE)
    assert blank.any()
    assert_allclose(encode(["owls hunt"], f"{spec}+last")[0], last[-1], **CLOSE)
