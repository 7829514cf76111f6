"""A checkpoint's own settings must not lead to a pickle or to code from elsewhere."""

import json
from pathlib import Path

import pytest

from lindley import InputError

pytestmark = pytest.mark.extra


def amend_config(spec, **settings):
    path = Path(spec[3:], "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@pytest.mark.parametrize("route", ["config", "index"])
def test_a_pickle_is_refused_however_it_is_named(encode, tiny, torch, route):
    spec, model, _ = tiny()
    torch.save(model.state_dict(), Path(spec[3:], "adapter_model.bin"))
    if route == "config":
        amend_config(spec, transformers_weights="adapter_model.bin")
    else:
        Path(spec[3:], "model.safetensors").unlink()
        places = dict.fromkeys(model.state_dict(), "adapter_model.bin")
        index = json.dumps({"metadata": {}, "weight_map": places})
        Path(spec[3:], "model.safetensors.index.json").write_text(index)
    with pytest.raises(InputError, match="pickled weights can run code"):
        encode([["a"]], spec)


def test_weights_in_several_safetensors_files_are_read(encode, tiny):
    spec, model, _ = tiny()
    expected = encode([["a"]], spec)
    Path(spec[3:], "model.safetensors").unlink()
    model.save_pretrained(spec[3:], max_shard_size="10KB")
    assert Path(spec[3:], "model.safetensors.index.json").exists()
    assert encode([["a"]], spec) == pytest.approx(expected)


@pytest.mark.parametrize("option", ["", "+untrained"])
def test_an_attention_kernel_that_the_model_names_is_not_fetched(encode, tiny, monkeypatch, option):
    def fetch(name, *_, **__):
        pytest.fail(f"{name} was asked for")

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("transformers.integrations.hub_kernels.get_kernel", fetch)
    spec, *_ = tiny()
    amend_config(spec, attn_implementation="nobody/attention")
    assert encode([["a"]], spec + option).shape == (1, 16)
