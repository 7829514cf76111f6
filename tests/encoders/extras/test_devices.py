"""Each path that takes a device gives there what it gives on the CPU. See `make test-gpu`."""

import os
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import lindley
from lindley.core.items import Texts
from lindley.encoders import huggingface

torch = pytest.importorskip("torch")
networks = pytest.importorskip("lindley.agents.networks")
pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")]

DEVICE = os.environ.get("LINDLEY_TEST_DEVICE", "cpu")
# By default, a GPU's convolutions keep ten bits of each factor.
CLOSE = {"rtol": 1e-2, "atol": 1e-2}
TEXTS = [f"{word} number {row}" for row in range(12) for word in ("abc", "XYZ!")]
LABELS = ["small", "large"] * 12


@pytest.fixture
def on_both(tmp_path, monkeypatch):
    """`compute(device)` for the device and for the CPU, each with a cache of its own."""

    def run(compute):
        for name, device in (("tried", DEVICE), ("reference", "cpu")):
            monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path / name))
            yield compute(device)

    return run


def vectors(data, rep, device):
    return lindley.embed(data, rep=rep, device=device, progress=False).arrays["x"]


@pytest.mark.parametrize(
    ("kind", "options"), [("bert", "@1"), ("bert", "+untrained"), ("gpt2", "+last")]
)
def test_texts(on_both, tiny, kind, options):
    rep = tiny(kind)[0] + options
    assert_allclose(*on_both(lambda device: vectors((TEXTS, LABELS), rep, device)), **CLOSE)


@pytest.mark.parametrize("precision", ["+bfloat16", "+float16"])
def test_half_precision(tiny, precision):
    rep, data = tiny()[0], (TEXTS, LABELS)
    assert_allclose(vectors(data, rep + precision, DEVICE), vectors(data, rep, "cpu"), atol=0.2)


def test_words_of_a_sentence_beyond_the_models_limit(on_both, tiny, tmp_path):
    rep, file = tiny(max_position_embeddings=24)[0], tmp_path / "words.conll"
    file.write_text("".join(f"word{row}\t{'AB'[row % 2]}\n" for row in range(20)) + "\nend\tA\n")
    assert_allclose(*on_both(lambda device: vectors(file, rep, device)), **CLOSE)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("vit", {"hidden_size": 12, "num_hidden_layers": 1, "image_size": 32, "patch_size": 8}),
        ("resnet", {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}),
    ],
)
def test_images(on_both, vision, images, kind, settings):
    rep, data = vision(kind, **settings)[0], (images, list("aba"))
    assert_allclose(*on_both(lambda device: vectors(data, rep, device)), **CLOSE)


def test_a_decoder_that_reads_a_shared_start_once(on_both, tiny):
    rep, texts = tiny("llama")[0] + "@2", [f"one long prompt for all: {text}" for text in TEXTS]
    assert_allclose(*on_both(lambda device: vectors(texts, rep, device)), **CLOSE)


def test_both_halves_of_clip(on_both, vision, letters, images):
    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    text, patches = {"vocab_size": 200, "eos_token_id": 3}, {"image_size": 32, "patch_size": 8}
    rep = vision("clip", text_config=small | text, vision_config=small | patches)[0]
    letters().save_pretrained(rep.removeprefix("hf:"))
    for data in (TEXTS, images):
        assert_allclose(*on_both(partial(vectors, data, rep)), **CLOSE)


@pytest.mark.parametrize(("kind", "head"), [("llama", "CausalLM"), ("bert", "MaskedLM")])
def test_the_losses_of_an_ablation(on_both, tiny, transformers, kind, head):
    spec, network, _ = tiny(kind)
    folder = spec.removeprefix("hf:")
    getattr(transformers, f"AutoModelFor{head}").from_config(network.config).save_pretrained(folder)

    def losses(device):
        settings = huggingface.Settings(huggingface.locate(folder), "texts")
        model, rng = huggingface.load_language_model(settings, device), np.random.default_rng(0)
        texts = [Texts((text,)) for text in TEXTS]
        passes = (model.losses(texts, layer, np.negative, rng, lambda _: None) for layer in (1, 3))
        return np.concatenate([each for found in passes for each in found])

    assert_allclose(*on_both(losses), **CLOSE)


COMMANDS = {
    lindley.probe: {"sizes": [8], "repeats": 1},
    lindley.simulate: {"budget": 2, "trials": 1},
    lindley.coreset: {"budget": 2},
    lindley.select: {"budget": 2},
    lindley.fit: {},
    lindley.audit: {},
    lindley.forecast: {},
}


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.__name__)
def test_a_command_hands_its_device_to_the_encoder_and_the_network(tiny, command):
    """What runs there is compared above, so a device that does not exist is enough here."""
    labels = [*LABELS[:-4], *[None] * 4] if command is lindley.select else LABELS
    options = {**COMMANDS[command], "device": "nowhere", "progress": False}
    encoder, network = {"rep": tiny()[0]}, {"rep": "random:4", "agent": "dropout-mlp"}
    for choice in [encoder] if command is lindley.forecast else [encoder, network]:
        with pytest.raises(lindley.InputError, match="nowhere"):
            command((TEXTS, labels), **choice, **options)


def test_a_saved_encoder(on_both, tiny, tmp_path):
    file, frame = tmp_path / "texts.lindley", pl.DataFrame({"text": TEXTS, "label": LABELS})
    lindley.fit(frame, rep=tiny()[0], device=DEVICE, out=file, progress=False)
    found = on_both(lambda device: lindley.load_model(file, device=device).predict_proba(TEXTS))
    assert_allclose(*found, **CLOSE)
    cached = on_both(lambda device: lindley.predict(file, frame, device=device)["confidence"])
    assert_allclose(*cached, **CLOSE)


@pytest.mark.parametrize(
    "agent",
    [
        lambda: networks.DropoutMLP(steps=30, hidden=(16,), learning_rate=0.01),
        lambda: networks.LeNet(steps=30, batch_size=16),
        lambda: networks.ResNet18(steps=10, epochs=0, batch_size=8),
        lambda: networks.PaperMLP(architecture=networks.Architecture((16,), 0.1), patience=200),
    ],
    ids=["dropout-mlp", "lenet", "resnet18", "paper-mlp"],
)
def test_a_network_learns_there_and_is_saved(on_both, agent, rng, tmp_path):
    """Dropout draws from each device's own generator, so only the trained network is compared."""
    labels, file = np.arange(40) % 2, tmp_path / "network.lindley"
    inputs = rng.normal(0, 0.1, (40, 16 * 16)) + np.outer(2 * labels - 1, rng.normal(size=16 * 16))
    agent = replace(agent(), device=DEVICE)
    model = lindley.fit((inputs, labels), agent=agent, out=file, progress=False)
    assert np.mean(np.asarray(model.predict(inputs), int) == labels) > 0.9
    for found in on_both(lambda device: lindley.load_model(file, device=device)):
        assert_allclose(found.predict_proba(inputs), model.predict_proba(inputs), **CLOSE)


def test_draws_of_a_trained_module(on_both, rng):
    nn, inputs = torch.nn, rng.normal(size=(7, 4))
    module = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Dropout(0.5), nn.Linear(8, 3))

    def drawn(device):
        posterior = networks.DropoutPosterior(module, device=device)
        return posterior.sample(5, np.random.default_rng(0)).log_likelihood(inputs)

    assert_allclose(*on_both(drawn), **CLOSE)


def test_picks_with_a_network(rng):
    labels = np.arange(60) % 2
    data = (rng.normal(size=(60, 4)) + 3 * labels[:, None], [*labels[:10], *[None] * 50])
    agent = networks.DropoutMLP(steps=20, hidden=(16,), device=DEVICE)
    picks = lindley.select(data, budget=3, method="batchbald", agent=agent, progress=False)
    assert len({*picks.rows} - {*range(10)}) == 3
