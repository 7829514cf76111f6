"""The labelling page's server: how soon the next example comes, and how good its picks are."""

import http.client
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

import lindley
from benchmarks import synthetic
from benchmarks.harness import Bench, Benchmark, Finding, data_folder
from lindley.labelling import workspace_of
from lindley.web._command import served

_MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"
_ANSWERS, _BATCH, _SEEDS = 308, 77, 3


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
    return lambda: labelled_through_server(data, truth, _ANSWERS)[1]


def measure_picks(bench: Bench) -> Iterator[Finding]:
    """The labeller is told no classes beforehand, which `simulate` is."""
    data = data_folder() / "texts" / "banking77.csv.gz"
    arrays = dict(lindley.embed(data, rep=_MINILM, progress=False).arrays)
    budget = bench.scaled(_ANSWERS)
    ours = bench.run("Through the server", page_accuracy, arrays, budget).answer
    peer = bench.run("`simulate`", simulated_accuracy, arrays, budget).answer
    yield Finding(f"test accuracy {ours:.1%} against {peer:.1%}", ours >= peer)


def page_accuracy(arrays: dict, budget: int):
    """That of `fit` on the labels given through the page, in the mean over the seeds."""
    inputs, truth = arrays["x_train"], arrays["y_train"].tolist()

    def accuracy(seed: int) -> float:
        labels = labelled_through_server(inputs, truth, budget, seed=seed)[0]
        model = lindley.fit(inputs, labels=labels, seed=seed, progress=False)
        return np.mean(model.predict(arrays["x_test"]) == arrays["y_test"])

    return lambda: np.mean([accuracy(seed) for seed in range(_SEEDS)])


def simulated_accuracy(arrays: dict, budget: int):
    """That of `variance` in batches, in the mean over as many trials."""
    settings = {"budget": budget, "batch_size": _BATCH, "trials": _SEEDS, "progress": False}

    def accuracy() -> float:
        curves = lindley.simulate(arrays, method="variance", **settings).curves
        return curves.filter(method="variance", n=budget)["accuracy"].mean()

    return accuracy


def labelled_through_server(data, truth: list[str], n_answers: int, **settings):
    """The labels, and each wait. Like the page, it asks for the progress after every answer."""
    workspace = workspace_of(lindley.Session(data, progress=False, **settings))
    with (
        tempfile.TemporaryDirectory() as folder,
        served(workspace, Path(folder, "labels.csv")) as (session, address),
    ):
        url = urlsplit(address)
        connection = http.client.HTTPConnection(url.netloc)

        def ask(name: str, **body) -> dict:
            connection.request(
                "POST" if body else "GET", url.path + name, json.dumps(body) if body else None
            )
            reply = connection.getresponse()
            assert reply.status == 200, reply.read()
            return json.load(reply)

        position, seconds = ask("next")["example"]["position"], []
        for _ in range(n_answers):
            start = time.perf_counter()
            ask("answer", position=position, label=truth[position])
            position = ask("next")["example"]["position"]
            seconds.append(time.perf_counter() - start)
            ask("progress")
        return session.labels, seconds


BENCHMARKS = [
    Benchmark(
        "label",
        "`label`: from an answer to the next example, with 100,000 × 384 and 1,000 labels",
        "100 ms at the 95th percentile",
        measure_waits,
    ),
    Benchmark(
        "label-picks",
        "308 Banking77 tickets answered through `label`'s server, for 3 seeds",
        "As accurate as `simulate` in batches of 77",
        measure_picks,
    ),
]
