"""The labelling page's server: how soon the next example comes, and how good its picks are."""

import http.client
import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl

import lindley
from benchmarks import synthetic
from benchmarks.harness import Bench, Benchmark, Finding, data_folder
from benchmarks.texts import spliced
from lindley.labelling import workspace_of
from lindley.web._command import served

_MINILM = "onnx:Xenova/all-MiniLM-L6-v2"
_ANSWERS, _BATCH, _SEEDS = 308, 77, 5
_SCREENS = {
    "search": "next?search=a",
    "History": "history",
    "Review": "suspects",
    "Finish: predictions": "download?file=predictions.csv",
    "Finish: model": "download?file=model.lindley",
}


def measure_waits(bench: Bench) -> Iterator[Finding]:
    """Answers come without a pause, so the agent is refitted in the background throughout."""
    n_rows = bench.scaled(100_000)
    inputs = synthetic.class_inputs(bench.folder, n_rows)
    run = bench.run(f"{_ANSWERS} answers", waits, str(inputs), n_rows, bench.scaled(1000))
    median, slow = np.percentile(run.answer, [50, 95])
    yield Finding(f"{1000 * slow:.0f} ms; the median is {1000 * median:.0f} ms", slow <= 0.1)


def waits(inputs: str, n_rows: int, n_labels: int):
    """The seconds from sending each answer to having the next example."""
    truth = synthetic.class_labels(n_rows).astype(str).tolist()
    data = (np.load(inputs), truth[:n_labels] + [None] * (n_rows - n_labels))
    rng = np.random.default_rng(0)
    guesses = np.where(rng.random(n_rows) < 0.75, truth, rng.permutation(truth))
    prior = pl.DataFrame({"predicted": guesses, "confidence": rng.uniform(0.5, 1, n_rows)})
    return lambda: labelled_through_server(data, truth, _ANSWERS, prior=prior)[1]


def measure_start(bench: Bench) -> Iterator[Finding]:
    """With the defaults, on short texts that the cache has not seen."""
    texts = pl.DataFrame({"text": list(spliced(bench.scaled(100_000)))})
    small, large = (
        bench.run(f"{n:,} texts", first_card, texts[:n], str(bench.folder)).answer
        for n in (len(texts) // 10, len(texts))
    )
    yield Finding(f"{large / small:.2f} times the wait, of {small:.0f} s", large <= 1.5 * small)


def first_card(texts: pl.DataFrame, parent: str):
    """The seconds from reading the file to the first example. Stopping is no part of them."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    os.environ["LINDLEY_CACHE"] = str(folder / "cache")
    texts.write_csv(folder / "texts.csv")

    def work() -> float:
        start = time.perf_counter()
        with _page(folder / "texts.csv", folder, {}) as (_, ask):
            ask("next")
            return time.perf_counter() - start

    return work


def screens(data: str, folder: str, truth: list[str], options: dict):
    """The seconds to the first card, for a typical answer, and for each screen after 100 answers.

    `data` is a file without labels, and `options` are those of `lindley.label`.
    """
    own = Path(tempfile.mkdtemp(dir=folder))
    os.environ["LINDLEY_CACHE"] = str(own / "cache")

    def work() -> dict[str, float]:
        start = time.perf_counter()
        with _page(data, own, options) as (_, ask):
            ask("next")
            seconds = {"first card": time.perf_counter() - start}
            seconds["answer"] = float(np.median(_answer(ask, truth, 100)))
            start = time.perf_counter()
            while ask("progress")["is_busy"]:
                time.sleep(0.01)
            seconds["progress"] = time.perf_counter() - start
            for name, path in _SCREENS.items():
                start = time.perf_counter()
                ask(path)
                seconds[name] = time.perf_counter() - start
        return seconds

    return work


def measure_picks(bench: Bench) -> Iterator[Finding]:
    """Neither labeller is told the classes beforehand."""
    data = data_folder() / "texts" / "banking77.csv.gz"
    arrays = dict(lindley.embed(data, rep=_MINILM, progress=False).arrays)
    budget = bench.scaled(_ANSWERS)
    ours = bench.run("Through the server", page_accuracy, arrays, budget).answer
    peer = bench.run("`select`", selected_accuracy, arrays, budget).answer
    yield Finding(f"test accuracy {ours:.1%} against {peer:.1%}", ours >= peer - 0.005)


def page_accuracy(arrays: dict, budget: int):
    """That of `fit` on the labels given through the page, in the mean over the seeds."""
    inputs, truth = arrays["x_train"], arrays["y_train"].tolist()

    def accuracy(seed: int) -> float:
        labels = labelled_through_server(inputs, truth, budget, seed=seed)[0]
        return accuracy_of_fit(arrays, labels, seed)

    return lambda: np.mean([accuracy(seed) for seed in range(_SEEDS)])


def selected_accuracy(arrays: dict, budget: int):
    """The same for rounds of `select`, which draw the same share of rows at random."""
    inputs, truth = arrays["x_train"], arrays["y_train"].tolist()

    def accuracy(seed: int) -> float:
        session = lindley.Session(inputs, seed=seed, progress=False)
        for done in range(0, budget, _BATCH):
            for row in session.next(min(_BATCH, budget - done)).rows:
                session.record(row, truth[row])
        return accuracy_of_fit(arrays, workspace_of(session).labels, seed)

    return lambda: np.mean([accuracy(seed) for seed in range(_SEEDS)])


def accuracy_of_fit(arrays: dict, labels, seed: int) -> float:
    """On the test split."""
    model = lindley.fit(arrays["x_train"], labels=labels.table(), seed=seed, progress=False)
    return np.mean(model.predict(arrays["x_test"]) == arrays["y_test"])


def labelled_through_server(data, truth: list[str], n_answers: int, **settings):
    """The labels, and each wait."""
    with tempfile.TemporaryDirectory() as folder, _page(data, folder, settings) as (session, ask):
        seconds = _answer(ask, truth, n_answers)
        return session.labels, seconds


def _answer(ask, truth: list[str], n_answers: int) -> list[float]:
    """Each wait for the next card. Like the page, it asks for the progress after every answer."""
    card, seconds = ask("next")["example"], []
    for _ in range(n_answers):
        start, position = time.perf_counter(), card["position"]
        ask("answer", position=position, version=card["version"], label=truth[position])
        card = ask("next")["example"]
        seconds.append(time.perf_counter() - start)
        ask("progress")
    return seconds


@contextmanager
def _page(data, folder, settings: dict):
    """A session that is being served, and the function that sends it a request."""
    workspace = workspace_of(lindley.Session(data, progress=False, **settings))
    with served(workspace, Path(folder, "labels.csv")) as (session, address):
        url = urlsplit(address)

        def ask(name: str, **body):
            with closing(http.client.HTTPConnection(url.netloc)) as connection:
                request = ("POST", json.dumps(body)) if body else ("GET", None)
                connection.request(request[0], url.path + name, request[1])
                reply = connection.getresponse()
                assert reply.status == 200, reply.read()
                return reply.read() if name.startswith("download") else json.load(reply)

        yield session, ask


BENCHMARKS = [
    Benchmark(
        "label",
        "95th percentile from answer to card, on 100,000 × 384",
        "100 ms at the 95th percentile",
        measure_waits,
    ),
    Benchmark(
        "label-start",
        "the first card of 100,000 new texts, against 10,000",
        "At most 1.5 times the wait",
        measure_start,
    ),
    Benchmark(
        "label-picks",
        "308 Banking77 answers, against `select`",
        "Within half a point of `select` in rounds of 77",
        measure_picks,
    ),
]
