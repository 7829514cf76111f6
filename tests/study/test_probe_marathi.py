"""The default agent against the published runs of Pimentel & Cotterell 2021.

These are a sample of the smaller published sizes; `experiments/probing` runs them all.
"""

import polars as pl
import pytest

import lindley

pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")]


@pytest.fixture
def treebank(real_data, tmp_path):
    """The test split and only 60 training sentences, since extraction is slow."""
    for split, n_sentences in (("train", 60), ("test", None)):
        name = f"mr_ufal-ud-{split}.conllu"
        text = (real_data / "ud-2.6" / "UD_Marathi-UFAL" / name).read_text(encoding="utf-8")
        kept = text.strip().split("\n\n")[:n_sentences]
        (tmp_path / name).write_text("\n\n".join(kept) + "\n\n", encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize("task", ["upos", "deprel"])
def test_the_loss_is_below_the_published_one(treebank, real_data, shared_cache, task):
    pytest.importorskip("transformers")
    options = {
        "task": task,
        "rep": "hf:google-bert/bert-base-multilingual-cased",
        "progress": False,
    }
    published = pl.read_csv(real_data / "published" / "probing.csv")
    published = published.filter(language="marathi", task=task, representation="mbert").sort("n")
    published = published.filter(pl.col("n") <= 300).gather_every(3)
    sizes = published["n"].to_list()
    curves = lindley.probe(treebank, sizes=sizes, order="file", repeats=1, **options).curves
    lead = published["conditional_entropy"] - curves["conditional_entropy"]
    assert lead.min() >= -0.05
    assert lead.mean() >= 1
    assert lead.filter(curves["n"] >= 100).mean() >= 0.2

    curves = lindley.probe(treebank, sizes=[0, 1, 2, 3, 5, 10, 30], **options).curves
    assert curves.filter(n=0)["bayesian_mi"].to_list() == [0] * 5
    assert curves.group_by("n").agg(pl.mean("bayesian_mi"))["bayesian_mi"].min() >= -0.15
