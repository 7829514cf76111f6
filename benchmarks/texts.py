"""Texts to vectors: `tfidf`, and MiniLM beside sentence-transformers."""

import os
import tempfile
import warnings
from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.harness import Bench, Benchmark, Finding, agreement, data_folder, faster

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_SHORT_TEXTS = ("banking77", "trec", "sst2", "sms-spam")


def measure_tfidf(bench: Bench) -> Iterator[Finding]:
    """Banking77, whose labels judge the vectors, among texts that are spliced from four sets."""
    banking = _table("banking77").gather_every(max(1, round(1 / bench.scale)))
    texts = [*banking["text"], *_spliced(bench.scaled(100_000) - len(banking))]
    run = bench.run("Lindley", embedded, texts, "tfidf", len(banking), str(bench.folder))
    accuracy = _accuracy(run.answer, banking)
    yield Finding(f"{run.seconds:.0f} s")
    yield Finding(f"{accuracy:.1f}% right on Banking77", accuracy >= 80)


def measure_minilm(bench: Bench) -> Iterator[Finding]:
    """From the model's files to vectors in memory. Lindley also writes them to its cache."""
    texts = _table("banking77")["text"].to_list()
    texts = texts[: bench.scaled(len(texts))]
    ours = bench.run("Lindley", embedded, texts, f"hf:{MINILM}", len(texts), str(bench.folder))
    peer = bench.run("sentence-transformers", by_sentence_transformers, texts)
    yield faster(ours, [peer], 1)
    yield agreement(np.abs(ours.answer - peer.answer).max(), 1e-5, "its vectors")


def embedded(texts: list[str], rep: str, n_returned: int, folder: str):
    """`lindley.embed`, with an empty cache. As for the peer, importing is no part of the work."""
    import sklearn.decomposition
    import sklearn.feature_extraction.text  # noqa: F401

    from lindley import embed

    if rep.startswith("hf:"):
        from transformers import AutoTokenizer, BertModel  # noqa: F401
    os.environ["LINDLEY_CACHE"] = tempfile.mkdtemp(dir=folder)
    warnings.simplefilter("ignore")
    return lambda: embed(texts, rep=rep, progress=False).arrays["x"][:n_returned]


def by_sentence_transformers(texts: list[str]):
    """With its defaults."""
    from sentence_transformers import SentenceTransformer
    from transformers import AutoTokenizer, BertModel  # noqa: F401

    return lambda: SentenceTransformer(MINILM, device="cpu").encode(texts)


def _table(name: str) -> pl.DataFrame:
    return pl.read_csv(data_folder() / "texts" / f"{name}.csv.gz")


def _spliced(count: int) -> Iterator[str]:
    """The first half of one real text, and the second half of another."""
    real = [text.split() for name in _SHORT_TEXTS for text in _table(name)["text"]]
    for first, second in np.random.default_rng(0).integers(len(real), size=(count, 2)):
        start, end = real[first], real[second]
        yield " ".join(start[: len(start) // 2] + end[len(end) // 2 :])


def _accuracy(vectors: np.ndarray, table: pl.DataFrame) -> float:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    labels, is_test = table["label"].to_numpy(), (table["split"] == "test").to_numpy()
    learner = LinearDiscriminantAnalysis().fit(vectors[~is_test], labels[~is_test])
    return 100 * learner.score(vectors[is_test], labels[is_test])


BENCHMARKS = [
    Benchmark(
        "tfidf",
        "`tfidf` on 100,000 short texts",
        "Linear discriminant analysis gets 80% of Banking77 right",
        measure_tfidf,
    ),
    Benchmark(
        "minilm",
        "Encoding Banking77 with MiniLM",
        "At least as fast as sentence-transformers",
        measure_minilm,
    ),
]
