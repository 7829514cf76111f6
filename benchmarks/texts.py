"""Texts to vectors: the default encoder beside sentence-transformers."""

import os
import tempfile
import warnings
from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.harness import Bench, Benchmark, Finding, agreement, data_folder, faster

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_ONNX = "onnx:Xenova/all-MiniLM-L6-v2"
_SHORT_TEXTS = ("banking77", "trec", "sst2", "sms-spam")


def measure_minilm(bench: Bench) -> Iterator[Finding]:
    """From the model's files to vectors in memory. Lindley also writes them to its cache."""
    short = _table("banking77")["text"].sample(bench.scaled(5000), seed=0).to_list()
    errors = []
    for kind, texts in {"short": short, "long": list(_long(bench.scaled(500)))}.items():
        ours = bench.run(f"Lindley, {kind}", embedded, texts, str(bench.folder))
        peer = bench.run(f"sentence-transformers on {kind} ones", by_sentence_transformers, texts)
        yield faster(ours, [peer], 2)
        errors.append(np.abs(ours.answer - peer.answer).max())
    yield agreement(max(errors), 1e-4, "its vectors")


def embedded(texts: list[str], folder: str):
    """`lindley.embed`, with an empty cache. As for the peer, importing is no part of the work."""
    from lindley import embed

    os.environ["LINDLEY_CACHE"] = tempfile.mkdtemp(dir=folder)
    warnings.simplefilter("ignore")
    return lambda: embed(texts, rep=_ONNX, progress=False).arrays["x"]


def by_sentence_transformers(texts: list[str]):
    """With its defaults."""
    from sentence_transformers import SentenceTransformer
    from transformers import AutoTokenizer, BertModel  # noqa: F401

    return lambda: SentenceTransformer(MINILM, device="cpu").encode(texts)


def _table(name: str) -> pl.DataFrame:
    return pl.read_csv(data_folder() / "texts" / f"{name}.csv.gz")


def spliced(count: int) -> Iterator[str]:
    """The first half of one real text, and the second half of another."""
    real = [text.split() for name in _SHORT_TEXTS for text in _table(name)["text"]]
    for first, second in np.random.default_rng(0).integers(len(real), size=(count, 2)):
        start, end = real[first], real[second]
        yield " ".join(start[: len(start) // 2] + end[len(end) // 2 :])


def _long(count: int) -> Iterator[str]:
    """News items, joined and cut to between 128 tokens and the model's limit of 256."""
    from transformers import AutoTokenizer

    tokenizer, news = AutoTokenizer.from_pretrained(MINILM), _table("agnews")["text"]
    for at, length in enumerate(np.linspace(126, 254, count, dtype=int)):
        tokens = tokenizer.tokenize(" ".join(news[10 * at : 10 * at + 10]), verbose=False)
        yield tokenizer.convert_tokens_to_string(tokens[:length])


BENCHMARKS = [
    Benchmark(
        "minilm",
        "the default encoder on 5,000 short texts, and 500 long ones",
        "twice",
        measure_minilm,
    ),
]
