"""Shards are the same from workers, and after a kill."""

import numpy as np
import pytest
from processes import dask_client, kill_while_writing

import lindley
from lindley.core.items import Sentences
from lindley.encoders import huggingface
from lindley.encoders.huggingface._onnx import OnnxEncoder
from lindley.representations import _shards

pytestmark = pytest.mark.extra


@pytest.fixture
def spec(request, tiny, exported, monkeypatch):
    """An export unless torch is asked for, which each process takes seconds to import."""
    monkeypatch.setitem(_shards._SHARD_ROWS, "words", 2)
    return (tiny if getattr(request, "param", "") == "torch" else exported)()[0]


@pytest.fixture
def assert_undisturbed(treebank, spec, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("LINDLEY_CACHE", str(tmp_path / "undisturbed"))
        expected = lindley.embed(treebank, rep=spec).arrays

    def check(**options):
        arrays = lindley.embed(treebank, rep=spec, **options).arrays
        for name in ("x_train", "x_test"):
            np.testing.assert_allclose(arrays[name], expected[name], rtol=0, atol=1e-6)

    return check


def test_jobs_extract_the_same_vectors(assert_undisturbed, monkeypatch):
    here, encode = [], OnnxEncoder.encode
    monkeypatch.setattr(OnnxEncoder, "encode", lambda *given: here.append(1) or encode(*given))
    assert_undisturbed(jobs=2)
    assert len(here) <= 1


@pytest.mark.parametrize("spec", ["torch"], indirect=True)
def test_dask_extracts_the_same_vectors_with_no_model_here(assert_undisturbed, monkeypatch):
    monkeypatch.setattr(huggingface, "load_encoder", lambda *_: pytest.fail("loaded here"))
    with dask_client(n_workers=1) as client:
        assert_undisturbed(scheduler=client)


def test_a_run_killed_during_extraction_goes_on(
    assert_undisturbed, treebank, spec, tmp_path, cache_folder, monkeypatch
):
    flags = ["--rep", spec, "--out", tmp_path / "vectors.npz"]
    kill_while_writing("vectors.npy", "embed", treebank, *flags, after=2)
    extracted, encode = [], OnnxEncoder.encode

    def counted(self, items, *rest):
        if isinstance(items, Sentences):  # Loading tries a text.
            extracted.append(" ".join(items.words))
        return encode(self, items, *rest)

    monkeypatch.setattr(OnnxEncoder, "encode", counted)
    assert_undisturbed()
    assert extracted == ["a b", "owls chase a", "c c"]
    assert not list(cache_folder.glob("scratch/*"))
