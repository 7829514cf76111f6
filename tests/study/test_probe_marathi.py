"""The default agent against the published runs of Pimentel & Cotterell 2021.

These are a sample of the published sizes; `experiments/probing` runs them all.
"""

import polars as pl
import pytest

import lindley

pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")]


@pytest.mark.parametrize("task", ["upos", "deprel"])
def test_the_loss_is_below_the_published_one_and_few_labels_cost_little(
    real_data, shared_cache, task
):
    pytest.importorskip("transformers")
    treebank = real_data / "ud-2.6" / "UD_Marathi-UFAL"
    options = {
        "task": task,
        "rep": "hf:google-bert/bert-base-multilingual-cased",
        "progress": False,
    }
    published = pl.read_csv(real_data / "published" / "probing.csv")
    published = published.filter(language="marathi", task=task, representation="mbert").sort("n")
    published = published.gather_every(5)
    sizes = published["n"].to_list()
    curves = lindley.probe(treebank, sizes=sizes, order="file", repeats=1, **options).curves
    lead = published["conditional_entropy"] - curves["conditional_entropy"]
    assert lead.min() >= -0.05
    assert lead.mean() >= 1
    assert lead.filter(curves["n"] >= 100).mean() >= 0.2

    curves = lindley.probe(treebank, sizes=[0, 1, 2, 3, 5, 10, 30], **options).curves
    assert curves.filter(n=0)["bayesian_mi"].to_list() == [0] * 5
    assert curves.group_by("n").agg(pl.mean("bayesian_mi"))["bayesian_mi"].min() >= -0.15
