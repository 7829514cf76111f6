"""Learning curves of `gp` from vectors in memory, at the sizes of Pimentel & Cotterell 2021."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.extraction import MODEL
from benchmarks.harness import Bench, Benchmark, Finding, data_folder, faster, within_memory
from lindley import GP, Examples, load
from lindley.core.marginal import log_marginal
from lindley.core.units import per_nat
from lindley.datasets import Dataset, load_pimentel2021
from lindley.execution import Runtime
from lindley.probing import learning_curve, pimentel2021_sizes
from lindley.representations import represent_one


def measure_marathi(bench: Bench) -> Iterator[Finding]:
    """Against scikit-learn's logistic regression."""
    dataset = load(data_folder() / "ud-2.6" / "UD_Marathi-UFAL")
    path = _save_vectors(bench, dataset, f"hf:{MODEL}", ["train", "test"])
    ours = bench.run("`gp`", gp_curve, path, repeats=3)
    peer = bench.run("`LogisticRegression`", logistic_curve, path)
    yield faster(ours, [peer], 10)
    yield _no_worse("a mean log loss", ours.answer.mean(), peer.answer.mean())


def measure_english(bench: Bench) -> Iterator[Finding]:
    """Against one fit of the paper's probe, which also learns when to stop from the dev split."""
    dataset = load_pimentel2021(data_folder() / "ud-2.6" / "UD_English-EWT", task="upos")
    spec = bench.english_vectors or f"hf:{MODEL}"
    path = _save_vectors(bench, dataset, spec, ["train", "dev", "test"])
    ours = bench.run("`gp`, the whole curve", gp_curve, path)
    peer = bench.run("`paper-mlp`, one fit", mlp_fit, path, max(100, bench.scaled(1000)))
    ratio = ours.seconds / peer.seconds
    yield Finding(f"{ratio:.2f} times the time of one `paper-mlp` fit", ratio <= 1)
    runs = pl.read_csv(data_folder() / "published" / "probing.csv").sort("n")
    runs = runs.filter(language="english", task="upos", representation="mbert")
    loss, published = ours.answer[-1] * per_nat("bits"), runs["conditional_entropy"][-1]
    yield Finding(
        f"a last loss of {loss:.3f} bits, published {published:.3f}", loss <= published + 0.03
    )
    yield within_memory(ours, 3)


def gp_curve(path: Path):
    """The log loss at each size, in nats. The label-free steps of `probe` are part of the work."""
    train, test = _read(path, "train", "test")

    def work():
        agent = GP().adapt(train.inputs, np.random.default_rng(0))
        return learning_curve(agent, train, test, pimentel2021_sizes(len(train))).loss.mean(axis=1)

    return work


def logistic_curve(path: Path):
    """The same, mixed with the marginal at weight 1/(N+1) so that unseen classes are possible."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    warnings.simplefilter("ignore")
    train, test = _read(path, "train", "test")

    def work():
        scaler = StandardScaler().fit(train.inputs)
        inputs, test_inputs = scaler.transform(train.inputs), scaler.transform(test.inputs)
        losses = []
        for n in pimentel2021_sizes(len(train)):
            labels, fitted = train.labels[:n], np.zeros((len(test), train.n_classes))
            if len(set(labels)) == 1:
                fitted[:, labels[0]] = 1
            else:
                model = LogisticRegression(max_iter=1000).fit(inputs[:n], labels)
                fitted[:, model.classes_] = model.predict_proba(test_inputs)
            mixed = (n * fitted + np.exp(log_marginal(labels, train.n_classes))) / (n + 1)
            losses.append(_loss(np.log(mixed), test))
        return np.array(losses)

    return work


def mlp_fit(path: Path, patience: int):
    """The log loss in nats, with the architecture of the published run at the full size."""
    from lindley.agents.networks import Architecture, PaperMLP

    warnings.simplefilter("ignore")
    train, dev, test = _read(path, "train", "dev", "test")
    agent = PaperMLP(architecture=Architecture((670,), 0.29), patience=patience)

    def work():
        belief = agent.with_validation(dev).observe(train, np.random.default_rng(0))
        return _loss(belief.log_predictive(test.inputs), test)

    return work


def _save_vectors(bench: Bench, dataset: Dataset, spec: str, splits: list[str]) -> Path:
    representation = represent_one(dataset, spec, fit_on=dataset.train, seed=0, runtime=Runtime())
    whole = {split: getattr(dataset, split) for split in splits}
    kept = {split: rows[: bench.scaled(len(rows))] for split, rows in whole.items()}
    representation.prepare(np.concatenate(list(kept.values())))
    arrays = {"classes": np.array(dataset.classes)}
    for split, rows in kept.items():
        arrays[f"x_{split}"] = representation.inputs(rows)
        arrays[f"y_{split}"] = dataset.labels[rows]
        arrays[f"groups_{split}"] = dataset.groups[rows]
    np.savez(path := bench.folder / f"{dataset.name}.npz", **arrays)
    return path


def _read(path: Path, *splits: str) -> list[Examples]:
    with np.load(path) as arrays:
        classes = tuple(arrays["classes"].tolist())
        return [
            Examples(arrays[f"x_{split}"], arrays[f"y_{split}"], classes, arrays[f"groups_{split}"])
            for split in splits
        ]


def _loss(log_predictive: np.ndarray, test: Examples) -> float:
    return -log_predictive[np.arange(len(test)), test.labels].mean(dtype=np.float64)


def _no_worse(what: str, ours: float, theirs: float) -> Finding:
    bits = per_nat("bits")
    return Finding(f"{what} of {ours * bits:.3f} bits against {theirs * bits:.3f}", ours <= theirs)


BENCHMARKS = [
    Benchmark(
        "marathi",
        "a 50-size curve on 2,997 × 768",
        "10 times as fast as `LogisticRegression` refitted at each size; a lower log loss",
        measure_marathi,
    ),
    Benchmark(
        "english",
        "a 50-size curve on 203,160 × 768",
        "that fit's time",
        measure_english,
    ),
]
