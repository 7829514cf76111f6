"""Word vectors from BERT-base, as a share of the machine's rate of matrix products."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Bench, Benchmark, Finding, agreement, data_folder

MODEL = "google-bert/bert-base-multilingual-cased"
_WIDTH, _DEPTH = 768, 12
# In the linear layers alone: attention and all the rest count as overhead.
_OPERATIONS_A_TOKEN = 2 * 12 * _WIDTH**2 * _DEPTH
_SENTENCES, _CHECKED_SENTENCES = 400, 5
_SIDE = 3072


def measure_bert(bench: Bench) -> Iterator[Finding]:
    """English sentences in their usual shards, with tokenising and pooling."""
    from transformers import AutoTokenizer

    from lindley import load

    treebank = load(data_folder() / "ud-2.6" / "UD_English-EWT")
    sentences = treebank.items.sentences[: bench.scaled(_SENTENCES)]
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    n_tokens = sum(map(len, tokenizer([" ".join(words) for words in sentences])["input_ids"]))
    ours = bench.run(f"Lindley, {n_tokens:,} tokens", word_vectors, sentences, repeats=2)
    products = [
        bench.run(f"{library}, one product of side {_SIDE:,}", product, library, repeats=6)
        for library in ("NumPy", "torch")
    ]
    rate = n_tokens * _OPERATIONS_A_TOKEN / ours.seconds
    best = 2 * _SIDE**3 / min(run.seconds for run in products)
    yield Finding(f"{rate / best:.0%} of {best / 1e9:.0f} GFLOP/s", rate >= 0.7 * best)
    expected = _one_by_one(sentences[:_CHECKED_SENTENCES], tokenizer)
    error = np.abs(ours.answer[: len(expected)] - expected).max()
    yield agreement(error, 1e-4, "transformers on single sentences")


def word_vectors(sentences: tuple):
    """The last layer. Loading the model is no part of the work."""
    from lindley.core.items import Sentences
    from lindley.encoders import Passages
    from lindley.encoders.huggingface import Settings, load_encoder, locate
    from lindley.representations._shards import cut

    encoder = load_encoder(Settings(locate(MODEL), "words"))

    def work():
        passages = Passages.of(Sentences(sentences))
        shards = map(passages.take, cut(passages, np.arange(len(sentences))))
        encodings = (encoder.encode(shard, [_DEPTH], lambda _: None) for shard in shards)
        return np.concatenate([last.vectors for (last,) in encodings])

    return work


def product(library: str):
    """A large float32 product into memory that is already there."""
    matrix = np.random.default_rng(0).standard_normal((_SIDE, _SIDE), np.float32)
    operands, multiply = [matrix, matrix.copy(), matrix.copy()], np.matmul
    if library == "torch":
        import torch

        operands, multiply = list(map(torch.from_numpy, operands)), torch.matmul
    left, right, result = operands
    return lambda: multiply(left, right, out=result).shape


def _one_by_one(sentences: tuple, tokenizer) -> np.ndarray:
    from transformers import AutoModel

    from lindley.encoders.huggingface._loading import quietly

    with quietly():
        model = AutoModel.from_pretrained(MODEL).requires_grad_(False)
    vectors = []
    for words in sentences:
        inputs = tokenizer(list(words), is_split_into_words=True, return_tensors="pt")
        states, owners = model(**inputs).last_hidden_state[0].numpy(), np.array(inputs.word_ids())
        vectors += [states[owners == word].mean(axis=0) for word in range(len(words))]
    return np.array(vectors)


BENCHMARKS = [
    Benchmark(
        "bert",
        "Word vectors from BERT-base",
        "70% of the machine's float32 matrix-product rate, counting real tokens only",
        measure_bert,
    )
]
