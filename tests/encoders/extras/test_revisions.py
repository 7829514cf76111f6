"""Settings that were saved load the very model that they name, or none."""

import json
import shutil
from pathlib import Path

import pytest

from lindley import InputError
from lindley.core.values import flatten, restore
from lindley.encoders.huggingface import Checkpoint, Settings, load_encoder, locate, parse_spec

pytestmark = pytest.mark.extra


@pytest.fixture
def saved(tiny):
    """Settings that went through JSON, and their model."""
    text, model, _ = tiny()
    spec = parse_spec(f"{text}+first")
    settings = spec.settings(locate(spec.model), "texts", seed=0)
    restored = restore(json.loads(json.dumps(flatten(settings)[0])), {})
    assert restored == settings
    return restored, model


def test_a_folder_whose_weights_changed_is_refused_with_both_revisions(saved):
    settings, model = saved
    assert load_encoder(settings).facts["pooling"] == "first"
    model.embeddings.word_embeddings.weight[7] += 1
    model.save_pretrained(settings.checkpoint.source)
    now = locate(settings.checkpoint.source)
    with pytest.raises(InputError, match=f"{settings.checkpoint.revision}.*{now.revision}"):
        load_encoder(settings)


def test_a_folder_that_is_gone_is_named(saved):
    settings, _ = saved
    shutil.rmtree(settings.checkpoint.source)
    with pytest.raises(InputError, match=r"has no config\.json now"):
        load_encoder(settings)


def test_a_folder_is_found_again_from_another_working_directory(tiny, monkeypatch, tmp_path):
    monkeypatch.chdir(tiny()[0].removeprefix("hf:"))
    settings = Settings(locate("."), "texts")
    monkeypatch.chdir(tmp_path)
    assert load_encoder(settings).facts["depth"] == 3


def test_a_revision_that_cannot_be_had_is_not_replaced_by_the_present_one(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    gone = Checkpoint("distilbert/distilgpt2", "a" * 40, on_hub=True)
    with pytest.raises(InputError, match=r"Revision a{40} of distilbert/distilgpt2 is needed"):
        load_encoder(Settings(gone, "texts"))


@pytest.mark.parametrize("name", ["chat_template.jinja", "additional_chat_templates/default.jinja"])
def test_a_chat_template_is_part_of_a_folder_s_revision(saved, name):
    """Settings of format 1 name the revision of the folder's other files, and still load."""
    settings, _ = saved
    (template := Path(settings.checkpoint.source, name)).parent.mkdir(exist_ok=True)
    template.write_text("{{ messages[0].content }}")
    first = Settings(locate(settings.checkpoint.source), "texts")
    assert load_encoder(settings).facts["depth"] == load_encoder(first).facts["depth"]
    template.write_text("user: {{ messages[0].content }}")
    with pytest.raises(InputError, match="has changed"):
        load_encoder(first)


def test_offline_the_list_that_a_download_kept_tells_which_files_a_model_lacks(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    checkpoint = Checkpoint("own/model", "a" * 40, on_hub=True)
    with pytest.raises(InputError, match="cannot be reached"):
        checkpoint.file("modules.json")
    files = {name: {"size": 2, "blob_id": "b" * 40} for name in ("config.json", "left_out.json")}
    (trees := tmp_path / "models--own--model" / "trees").mkdir(parents=True)
    (trees / f"{checkpoint.revision}.json").write_text(
        json.dumps({"format_version": 1, "files": files})
    )
    assert checkpoint.file("modules.json") is None
    with pytest.raises(InputError, match="left_out"):
        checkpoint.file("left_out.json")
