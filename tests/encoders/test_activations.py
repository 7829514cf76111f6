"""`[row, layer, feature]` from other tools, and for them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lindley
from lindley import InputError, LindleyWarning
from lindley.encoders import check_layers, choose_layers

TEXTS = list("abcdef")


@pytest.fixture
def activations(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", values := rng.normal(size=(6, 5, 3)).astype(np.float16))
    return values


def layers_in(found):
    return {each.layer: each.inputs(np.arange(len(each.rows))) for each in found}


@pytest.mark.parametrize(
    ("written", "expected"),
    [("-2", [29]), ("10-12", [10, 11, 12]), ("-3--1", [28, 29, 30]), ("29--1, 0,-31", [0, 29, 30])],
)
def test_layers_are_counted_from_either_end(written, expected):
    check_layers(written, "")
    assert list(choose_layers(written, range(31), "m")) == expected


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("a.npy@5", "has no layer 5. Choose from 0 to 4"),
        ("a.npy@-6", "has no layer -6"),
        ("a.npy@3-1", "run backwards"),
        ("a.npy@1-", "names no layers"),
        ("flat.npy@1", "has no layers"),
        ("swapped.npy", r"looks like \[layer, row, feature\]"),
        ("nan.npy", "Layer 2 of nan.npy has NaN or an infinity in row 4"),
        ("cut.safetensors", "may be cut short"),
    ],
)
def test_mistakes_are_named(representations, activations, tmp_path, spec, message):
    np.save("flat.npy", activations[:, 0])
    np.save("swapped.npy", activations.swapaxes(0, 1))
    lindley.embed(TEXTS, rep=activations, out="b.safetensors")
    (tmp_path / "cut.safetensors").write_bytes((tmp_path / "b.safetensors").read_bytes()[:-8])
    activations[4, 2, 1] = np.nan
    np.save("nan.npy", activations)
    with pytest.raises(InputError, match=message):
        representations(TEXTS, spec)


def test_each_layer_is_a_representation_of_one_sweep(representations, activations):
    for given in ("a.npy", activations):
        found = layers_in(representations(TEXTS, given))
        assert_array_equal(np.stack(list(found.values()), axis=1), activations)
    chosen = representations(TEXTS, "a.npy@1,-1")
    assert [(each.name, each.model) for each in chosen] == [(f"a.npy@{n}", "a.npy") for n in (1, 4)]


@pytest.mark.parametrize("out", ["b.npz", "b.safetensors"])
def test_embed_keeps_the_layers_and_their_numbers(representations, activations, out):
    for _ in range(2):  # It knows its own file.
        embedding = lindley.embed(TEXTS, rep="a.npy@1,3", out=out)
    assert_array_equal(embedding.arrays["x"], activations[:, [1, 3]])
    found = layers_in(representations(TEXTS, out))
    assert list(found) == [1, 3]
    assert_array_equal(found[3], activations[:, 3])
    with pytest.raises(InputError, match=r"Choose from \[1, 3\]"):
        representations(TEXTS, f"{out}@2")


def test_an_npy_has_every_split_and_no_numbers(activations, treebank, rng):
    words = rng.normal(size=(16, 3, 2)).astype(np.float32)
    lindley.embed(treebank, rep=words, out="words.npy")
    assert_array_equal(np.load("words.npy"), words)
    with pytest.warns(LindleyWarning, match="keeps no layer numbers"):
        lindley.embed(TEXTS, rep="a.npy@1,3", out="b.npy")
    with pytest.raises(InputError, match="input"):
        lindley.embed(TEXTS, rep="a.npy@1", out="a.npy", force=True)


def test_a_saved_model_finds_its_layer_in_new_activations(activations):
    data = (TEXTS, list("xyxyxy"))
    with pytest.raises(InputError, match=r"takes one, such as a\.npy@4"):
        lindley.fit(data, rep="a.npy")
    expected = lindley.fit(data, rep="a.npy@3", out="m.lindley").predict_proba(activations[:, 3])
    lindley.embed(TEXTS, rep="a.npy", out="b.safetensors")
    for new in ("a.npy", "b.safetensors"):
        np.testing.assert_allclose(lindley.load_model("m.lindley").predict_proba(new), expected)


@pytest.mark.extra
def test_safetensors_agree_with_the_library(representations, activations):
    torch = pytest.importorskip("torch")
    files = pytest.importorskip("safetensors.torch")
    tensor = torch.from_numpy(activations).to(torch.bfloat16)
    files.save_file({"resid": tensor, "labels": torch.arange(6)}, "one.safetensors")
    each = {f"blocks.{n + 8}.resid": tensor[:, n].clone() for n in range(5)}
    files.save_file(each, "each.safetensors")
    for name, first in (("one.safetensors", 0), ("each.safetensors", 8)):
        found = layers_in(representations(TEXTS, name))
        assert list(found) == [*range(first, first + 5)]
        assert_array_equal(np.stack(list(found.values()), axis=1), tensor.float())
        assert_array_equal(lindley.load(name).items.values, tensor.float())
    files.save_file({**each, "blocks.8.mlp": tensor[:, 0].clone()}, "mixed.safetensors")
    with pytest.raises(InputError, match=r"holds 6 tensor.*blocks\.10\.resid"):
        representations(TEXTS, "mixed.safetensors")
    lindley.embed(TEXTS, rep="a.npy", out="ours.safetensors")
    assert_array_equal(files.load_file("ours.safetensors")["x"], activations)
