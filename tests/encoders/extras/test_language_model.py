"""A language model's loss under an edit, against transformers' own on one unpadded text."""

import numpy as np
import pytest

from lindley import InputError
from lindley.core.items import Texts
from lindley.encoders import huggingface

TEXTS = ["the cat sat on the mat all day", "hi", "dogs bark"]
SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
FAMILIES = {
    "gpt2": ("CausalLM", {}, "transformer.h"),
    "llama": ("CausalLM", {"intermediate_size": 32}, "model.layers"),
    "opt": ("CausalLM", {"ffn_dim": 32, "word_embed_proj_dim": 16}, "model.decoder.layers"),
    "bert": ("MaskedLM", {"intermediate_size": 32}, "bert.encoder.layer"),
    "distilbert": ("MaskedLM", {"hidden_dim": 32}, "distilbert.transformer.layer"),
}


def load(text):
    spec = huggingface.parse_spec(text)
    return huggingface.load_language_model(
        spec.settings(huggingface.locate(spec.model), "texts", 0)
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_losses_are_the_models_own(family, transformers, torch, letters, tmp_path):
    head, more, blocks = FAMILIES[family]
    tokenizer, is_masked = letters(), head == "MaskedLM"
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **SMALL, **more)
    torch.manual_seed(0)
    model = getattr(transformers, f"AutoModelFor{head}").from_config(config).eval()
    for weight in model.requires_grad_(False).parameters():
        weight.add_(0.3 * torch.randn_like(weight))
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    ours, texts = load(f"hf:{tmp_path}"), [Texts((text,)) for text in TEXTS]
    readers = [*model.get_submodule(blocks), None]
    readers[-1] = next(part for name, part in model.named_children() if name not in blocks)
    if family == "distilbert":
        readers[-1] = model.vocab_transform

    def halve(_, args, kwargs):
        (args[0] if args else kwargs["hidden_states"])[:, 0 if is_masked else 1 :] *= 0.5

    def expected(text, rng):
        tokens = torch.tensor([tokenizer(text)["input_ids"]])
        own = np.arange(1, tokens.shape[1] - 1)
        if is_masked:
            own = rng.permutation(own)[: max(1, round(0.15 * len(own)))]
        labels = torch.full_like(tokens, -100)
        labels[0, own] = tokens[0, own]
        if is_masked:
            tokens[0, own] = tokenizer.mask_token_id
        return len(own), model(input_ids=tokens, labels=labels).loss.item()

    for layer, reader in enumerate(readers):
        found = ours.losses(texts, layer, lambda x: x / 2, np.random.default_rng(0), lambda _: None)
        rng = np.random.default_rng(0)
        with reader.register_forward_pre_hook(halve, with_kwargs=True):
            truth = [expected(text, rng) for text in TEXTS]
        np.testing.assert_allclose([(len(each), each.mean()) for each in found], truth, rtol=1e-4)


@pytest.mark.parametrize(
    ("family", "reason"), [("bert", "lacks weights such as cls"), ("t5", "neither a decoder")]
)
def test_a_model_without_a_trained_head_is_refused(family, reason, tiny):
    with pytest.raises(InputError, match=reason):
        load(tiny(family)[0])
