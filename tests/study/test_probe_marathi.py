"""The default agent against the published runs of Pimentel & Cotterell 2021."""

import polars as pl
import pytest

import lindley

pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")]


@pytest.fixture
def probe(real_data, shared_cache):
    pytest.importorskip("transformers")
    treebank = real_data / "ud-2.6" / "UD_Marathi-UFAL"
    rep = "hf:google-bert/bert-base-multilingual-cased"
    return lambda **settings: lindley.probe(treebank, rep=rep, progress=False, **settings).curves


@pytest.mark.parametrize("task", ["upos", "deprel"])
def test_the_loss_is_below_the_published_one(probe, real_data, task):
    published = pl.read_csv(real_data / "published" / "probing.csv")
    published = published.filter(language="marathi", task=task, representation="mbert").sort("n")
    curves = probe(task=task, sizes=published["n"].to_list(), order="file", repeats=1)
    assert curves["n"].to_list() == published["n"].to_list()
    lead = published["conditional_entropy"] - curves["conditional_entropy"]
    assert (lead >= -0.05).sum() >= 47
    assert lead.mean() >= 1
    assert lead.filter(curves["n"] >= 100).mean() >= 0.2


@pytest.mark.parametrize("task", ["upos", "deprel"])
def test_few_labels_cost_next_to_nothing(probe, task):
    curves = probe(task=task, sizes=[*range(20), 30, 50, 100])
    assert curves.filter(n=0)["bayesian_mi"].to_list() == [0] * 5
    assert curves.group_by("n").agg(pl.mean("bayesian_mi"))["bayesian_mi"].min() >= -0.15
