"""`probe --ablate` on a model that is built by hand, so that what it uses is known.

Each of 64 words has two features. Its colour tends to be that of the word before it, and the model
predicts by that. Its size is as plain in the states, but nothing reads it.
"""

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import InputError

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

WORDS = np.arange(64)
COLOUR, SIZE = WORDS % 2, WORDS // 2 % 2
STAYS = 0.9
QUICK = {"agent": "linear", "sizes": [200], "repeats": 2, "ablate": True, "progress": False}


@pytest.fixture(scope="module")
def model(tmp_path_factory, transformers, torch):
    folder, width = tmp_path_factory.mktemp("built"), 32
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    names = [*(f"w{word}" for word in WORDS), *special]
    transformers.BertTokenizer({name: at for at, name in enumerate(names)}).save_pretrained(folder)
    config = transformers.LlamaConfig(
        vocab_size=len(names),
        hidden_size=width,
        intermediate_size=2,
        num_hidden_layers=2,
        num_attention_heads=1,
    )
    network = transformers.LlamaForCausalLM(config).requires_grad_(False)
    for name, weight in network.named_parameters():
        weight.fill_("norm" in name)
    embeddings = np.random.default_rng(0).choice([-1.0, 1.0], (len(names), width))
    # The other features come in opposite pairs, so that they tell neither colour nor size.
    embeddings[32:64] = -embeddings[:32]
    embeddings[WORDS, :2], embeddings[64:, :2] = 2 * np.c_[COLOUR, SIZE] - 1, 0
    network.model.embed_tokens.weight[:] = torch.tensor(embeddings)
    network.lm_head.weight[:64, 0] = torch.tensor((COLOUR - 0.5) * np.log(STAYS / (1 - STAYS)))
    network.save_pretrained(folder)
    return f"hf:{folder}"


def sentences(n, length=10):
    rng = np.random.default_rng(1)
    colours = (rng.integers(2, size=(n, 1)) + (rng.random((n, length)) > STAYS).cumsum(axis=1)) % 2
    return 2 * rng.integers(32, size=(n, length)) + colours


def tagged(folder, words, labels):
    lines = (
        "".join(f"w{word}\t{label}\n" for word, label in zip(*each, strict=True))
        for each in zip(words, labels, strict=True)
    )
    (folder / "words.conll").write_text("\n".join(lines))
    return folder / "words.conll"


def test_both_features_are_readable_and_only_the_first_is_used(model, tmp_path):
    words = sentences(400)
    colour, size = (
        lindley.probe(tagged(tmp_path, words, each[words]), rep=f"{model}@all", **QUICK)
        for each in (COLOUR, SIZE)
    )
    assert "readable and used at layers 0–2" in repr(colour)
    assert "readable, with no sign of use, at layers 0–2" in repr(size)
    assert "readable and used" not in repr(size)

    # Without the colour, each of the 69 tokens is as likely as any other.
    table = colour.table("ablation")
    np.testing.assert_allclose(table["intact"] + table["loss"], np.log2(69), atol=0.03)
    np.testing.assert_allclose(table["excess"], table["loss"] - table["control"])
    assert table["tokens"].to_list() == (10 * table["texts"]).to_list()
    assert size.table("ablation")["loss"].abs().max() < 0.03


def test_tags_are_erased_together(model):
    words = sentences(300)
    mostly = np.c_[COLOUR[words].mean(axis=1), SIZE[words].mean(axis=1)] > 0.5
    tags = [np.array(["blue", "big"])[row].tolist() for row in mostly]
    table = pl.DataFrame(
        {"text": [" ".join(f"w{word}" for word in each) for each in words], "label": tags}
    )
    result = lindley.probe(table, rep=f"{model}@1", **QUICK)
    assert "readable and used" in repr(result)
    assert result.model().erasure["directions"].shape == (2, 32)


def test_shuffled_labels_are_seldom_called_used(model, tmp_path):
    words, rng = sentences(100), np.random.default_rng(2)
    texts = [" ".join(f"w{word}" for word in each) for each in words]
    columns = {f"run{at}": rng.permutation(COLOUR[words[:, -1]]) for at in range(50)}
    table = pl.DataFrame({"text": texts, "split": ["train"] * 70 + ["test"] * 30, **columns})
    options = QUICK | {"sizes": [30], "text": "text", "split": "split", "label": list(columns)}
    result = lindley.probe(table, rep=f"{model}@1+last", **options)
    lows = result.table("ablation")["low"]
    assert len(lows) == 50
    assert (lows > 0).sum() <= 5


def test_a_saved_run_has_the_table_and_the_figure_and_resumes(model, tmp_path, cli, monkeypatch):
    words = sentences(60)
    data, out = tagged(tmp_path, words, COLOUR[words]), tmp_path / "run"
    command = ("probe", data, "--rep", f"{model}@0,2", "--agent", "linear", "--sizes", 100)
    first = cli(*command, "--ablate", "--out", out)
    assert "Ablating" in first.err
    table = pl.read_csv(out / "details/ablation.csv")
    assert table.columns[:6] == ["representation", "loss", "control", "excess", "low", "high"]
    assert (out / "layer-ablation.pdf").exists()

    monkeypatch.delattr(lindley.encoders.huggingface, "load_language_model")
    again = lindley.probe(data, rep=f"{model}@2", **QUICK | {"sizes": [100], "unit": "nats"})
    assert again.table("ablation")["excess"][0] == pytest.approx(table["excess"][1] * np.log(2))


def test_the_probe_carries_its_erasure(model, tmp_path):
    words = sentences(60)
    data = tagged(tmp_path, words, COLOUR[words])
    result = lindley.probe(data, rep=[f"{model}@1", "random:8"], **QUICK)
    assert result.model(rep="random:8").erasure is None
    result.model(1).save(tmp_path / "probe.lindley")
    erasure = lindley.load_model(tmp_path / "probe.lindley").erasure
    x = lindley.embed(data, rep=f"{model}@1").arrays["x"]
    erased = x - (x - erasure["mean"]) @ erasure["weights"] @ erasure["directions"]
    assert erased[:, 0].std() < 0.1 < 0.9 < erased[:, 1].std()


def test_a_study_without_a_language_model_is_refused(model, tmp_path):
    words = sentences(30)
    with pytest.raises(InputError, match="needs a trained language model"):
        lindley.probe(
            tagged(tmp_path, words, SIZE[words]), rep=["random", f"{model}+untrained"], **QUICK
        )
