"""Every command on a small input and on one a hundred times as large, beside its peer.

Lindley is timed twice: as a whole process of the command line, and as a function in a process that
has made its imports. One run of the peer gives both of its times. Every run has an empty cache.
"""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import lindley
from benchmarks import inputs, synthetic
from benchmarks.harness import Bench, Benchmark, Finding, Run, function, peer, shell

_OUT = {"embed": "out.npy", "fit": "out.lindley"}
_OUT |= dict.fromkeys(("probe", "report", "forecast", "simulate"), "out")
_TRAINING_ROWS = 1000


class Task(NamedTuple):
    """The arguments of one call, and a judge of its output: a measure's name, and its function."""

    arguments: list
    options: dict[str, Any] = {}  # noqa: RUF012 - it is never changed
    measure: str = ""
    judge: Callable[[Path], float] | None = None


def measure(
    command: str, task: Callable, small: int, peer_name: str, kind: str, bench: Bench
) -> Iterator[Finding]:
    """The cells of one line of the table."""
    warnings.simplefilter("ignore")
    sizes = small, max(small, bench.scaled(100 * small))
    tasks = [task(bench.folder, n) for n in sizes]
    in_shell, in_python = [], []
    for n, each in zip(sizes, tasks, strict=True):
        with tempfile.TemporaryDirectory(dir=bench.folder) as scratch:
            ours, own, warm_up, theirs = (
                _call(command, t, scratch) for t in (each, each, tasks[0], each)
            )
            whole = bench.run(f"shell, {n:,}", shell, command, *ours, scratch)
            called = bench.run(f"Python, {n:,}", function, command, *own, scratch, warm_up)
            other = bench.run(f"peer, {n:,}", peer, command, kind, *theirs)
            in_shell.append(_seconds(whole.whole_seconds, other.whole_seconds))
            in_python.append(_seconds(called.seconds, other.seconds))
            quality = _quality(each, ours[1], theirs[1], other) if each is tasks[1] else None
    yield from (Finding(peer_name), *in_shell, *in_python, quality)


def _call(command: str, task: Task, scratch: str) -> tuple[list[str], dict[str, Any]]:
    """The task's arguments and options, with an output of its own."""
    options = dict(task.options)
    if command not in ("info", "check"):
        options["out"] = str(Path(tempfile.mkdtemp(dir=scratch), _OUT.get(command, "out.csv")))
    return list(map(str, task.arguments)), options


def _seconds(ours: float, theirs: float) -> Finding:
    first, second = (f"{float(f'{each:.2g}'):g}" for each in (ours, theirs))
    return Finding(f"{first}/{second}", ours <= theirs)


def _quality(task: Task, ours: dict, theirs: dict, run: Run) -> Finding:
    if task.judge is None:
        return Finding("")
    own = task.judge(Path(ours["out"]))
    other = task.judge(Path(theirs["out"])) if run.answer is None else run.answer
    return Finding(f"{task.measure} {100 * own:.1f}/{100 * other:.1f}")


def _probe(data: Callable, folder: Path, n: int, **options: Any) -> Task:
    sizes = [size for size in (10, 30, 100, 300, 1000, 3000) if size < n]
    options |= {"sizes": [*sizes, "all"], "repeats": 2}
    return Task([data(folder, n)], options, "accuracy", _final)


def _final(out: Path) -> float:
    """The mean accuracy at the end of the curves, leaving out a simulation's random rows."""
    curves = pl.read_csv(out / "curves.csv", infer_schema_length=None)
    if "method" in curves.columns:
        curves = curves.filter(pl.col("method") != "uniform")
    return curves.filter(pl.col("n") == pl.max("n"))["accuracy"].mean()


def _embed(folder: Path, n: int) -> Task:
    return Task([inputs.images(folder, n)], {"rep": "hf:facebook/dinov2-small+56px"})


def _report(folder: Path, n: int) -> Task:
    if not (run := folder / f"run-{n}").exists():
        lindley.probe(
            inputs.table(folder, n), sizes=[10, 30, 100, "all"], repeats=2, out=run, progress=False
        )
    return Task([run])


def _select(folder: Path, n: int) -> Task:
    data, n_labels = inputs.texts(folder, n), min(100, n // 2)

    def judge(out: Path) -> float:
        from sklearn.linear_model import LogisticRegression

        table = pl.read_csv(data)
        rows = np.r_[np.arange(n_labels), pl.read_csv(out)["row"]]
        train, test = table[rows], table.filter(split="test")
        vectors = [
            lindley.embed(each["text"].to_list(), rep=inputs.MINILM, progress=False).arrays["x"]
            for each in (train, test)
        ]
        return (
            LogisticRegression(C=10)
            .fit(vectors[0], train["label"])
            .score(vectors[1], test["label"])
        )

    return Task(
        [inputs.partly_labelled(data, n_labels)], {"budget": min(100, n // 4)}, "accuracy", judge
    )


def _forecast(folder: Path, n: int) -> Task:
    return Task([inputs.partly_labelled(inputs.table(folder, n), min(2000, n // 2))])


def _audit_words(folder: Path, n: int) -> Task:
    data, is_wrong = inputs.tweets_with_wrong_tags(folder, n)
    return Task([data], {"rep": "tfidf"}, "AP", partial(_average_precision, is_wrong))


def _audit_table(folder: Path, n: int) -> Task:
    rows = pl.read_csv(inputs.table(folder, n)).filter(split="train").drop("split")
    given, is_wrong = inputs.with_wrong_labels(rows["label"].to_numpy())
    rows.with_columns(label=pl.Series(given)).write_csv(data := folder / f"wrong-{n}.csv")
    return Task([data], {}, "AP", partial(_average_precision, is_wrong))


def _average_precision(is_wrong: np.ndarray, out: Path) -> float:
    hits = is_wrong[pl.read_csv(out, columns=["row"])["row"]]
    return np.mean(np.arange(1, hits.sum() + 1) / (np.flatnonzero(hits) + 1))


def _fit(data: Callable, name: str, figure: str, folder: Path, n: int, **options: Any) -> Task:
    return Task(
        [data(folder, n)],
        options,
        name,
        lambda out: lindley.load_model(out).summary[f"test_{figure}"],
    )


def _predict(data: Callable, kind: str, folder: Path, n: int) -> Task:
    if not (model := folder / f"{kind}.lindley").exists():
        train = str(data(folder, _TRAINING_ROWS))
        peer("fit", kind, [train], {"out": model.with_suffix(".joblib")})()
        lindley.fit(train, out=model, progress=False)
    return Task([model, data(folder, n)])


def _checked(folder: Path, n: int) -> tuple[Path, str]:
    """A model's labels, and a file of random checks with the true ones."""
    data, truth = inputs.machine_labels(folder, n)
    checks = lindley.estimate(data, budget=300).table
    checks.with_columns(label=pl.Series(truth[checks["row"]])).write_csv(
        path := folder / f"checks-{n}.csv"
    )
    return data, str(path)


def _certify(folder: Path, n: int) -> Task:
    data, checks = _checked(folder, n)
    judge = lambda out: (pl.read_csv(out)["source"].fill_null("") == "model").mean()  # noqa: E731
    return Task([data], {"labels": checks, "max_error": 0.1}, "accepted", judge)


def _estimate(folder: Path, n: int) -> Task:
    def width(out: Path) -> float:
        shares = pl.read_csv(out).filter(quantity="share")
        return (shares["high"] - shares["low"]).mean()

    data, checks = _checked(folder, n)
    return Task([data], {"labels": checks}, "width", width)


def _coreset(folder: Path, n: int) -> Task:
    data = inputs.images(folder, n)

    def judge(out: Path) -> float:
        from benchmarks import peers

        read, model = peers.images()
        rows = read(data)
        kept = np.isin(rows.ids, pl.read_csv(out)["id"].to_list())
        return model.fit(rows.inputs[kept], rows.labels[kept]).score(*rows.split()[2:])

    return Task([data], {"budget": min(200, n // 5)}, "accuracy", judge)


def _score(folder: Path, n: int) -> Task:
    return Task([synthetic.predictions(folder, n)], {"method": "bald"})


def _simulate(folder: Path, n: int) -> Task:
    options = {"budget": 100, "batch_size": 10, "method": ["variance"]}
    return Task([inputs.table(folder, n)], options, "accuracy", _final)


def _info(folder: Path, n: int) -> Task:
    return Task([inputs.samples(folder, n), "I[cut; color | clarity]"])


def _check(_: Path, n: int) -> Task:
    return Task(["H[X | Y, Z] <= H[X | Y]"], {"tables": n})


def _line(
    name: str, small: int, what: str, peer_name: str, task: Callable, kind: str = ""
) -> Benchmark:
    command = name.partition("-")[0]
    return Benchmark(
        f"time-{name}",
        f"`{command}`, {small:,} {what}",
        "No slower than the peer",
        partial(measure, command, task, small, peer_name, kind),
        "timings",
    )


BENCHMARKS = [
    _line(
        "probe-words",
        200,
        "words",
        "regression",
        partial(_probe, inputs.treebank, rep="tfidf"),
        "words",
    ),
    _line("probe-table", 150, "rows", "trees", partial(_probe, inputs.table), "table"),
    _line("embed", 10, "images", "transformers", _embed),
    _line("report", 150, "rows", "matplotlib", _report),
    _line("select", 25, "texts", "scikit-activeml", _select),
    _line("forecast", 150, "rows", "trees", _forecast),
    _line("audit-words", 300, "words", "cleanlab", _audit_words, "words"),
    _line("audit-table", 150, "rows", "cleanlab", _audit_table, "table"),
    _line(
        "fit-texts",
        30,
        "texts",
        "sentence-transformers",
        partial(_fit, inputs.texts, "accuracy", "accuracy"),
        "texts",
    ),
    _line(
        "fit-tags",
        100,
        "tagged texts",
        "regression",
        partial(_fit, inputs.tags, "F1", "micro_f1", rep="tfidf", label_type="tags"),
        "tags",
    ),
    _line(
        "fit-prices",
        150,
        "prices",
        "trees",
        partial(_fit, inputs.prices, "R²", "r2", label_type="number"),
        "prices",
    ),
    _line(
        "fit-images",
        100,
        "images",
        "regression",
        partial(_fit, inputs.images, "accuracy", "accuracy"),
        "images",
    ),
    _line(
        "predict-texts",
        20,
        "texts",
        "sentence-transformers",
        partial(_predict, inputs.texts, "texts"),
        "texts",
    ),
    _line("predict-table", 150, "rows", "trees", partial(_predict, inputs.table, "table"), "table"),
    _line("certify", 1000, "rows", "SciPy", _certify),
    _line("estimate", 1000, "rows", "ppi-python", _estimate),
    _line("coreset", 50, "images", "k-means", _coreset),
    _line("score", 1000, "rows", "SciPy", _score),
    _line("simulate", 150, "rows", "scikit-activeml", _simulate),
    _line("info", 10_000, "rows", "dit", _info),
    _line("check", 20, "tables", "dit", _check),
]
