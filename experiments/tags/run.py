"""Measure `gp` on labels that are tags, for docs/methods/tags.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.tags.run VECTORS

VECTORS is a folder for the texts' vectors. Results are kept beside this file, and only missing ones
are computed.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold

import lindley
from experiments.files import Rows, data_folder, rewrite_page, write_table
from lindley.core.label_types import TAGS
from lindley.core.seeds import stream
from lindley.core.tags import log_likelihoods

_MINILM = "onnx:Xenova/all-MiniLM-L6-v2"
_DRAWS = {100: 5, 500: 5, None: 1}
_STRENGTHS = (0.3, 1, 3, 10, 30, 100, 300)
_RESULTS = Path(__file__).parent / "results.csv"


def split(name: str, folder: Path) -> tuple[lindley.Examples, lindley.Examples]:
    """The training and the test rows, as MiniLM vectors."""
    table = pl.read_csv(data_folder() / "tags" / f"{name}.csv.gz")
    if not (path := folder / f"{name}.npy").exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(path, lindley.embed(table.select("text"), text="text", rep=_MINILM).arrays["x"])
    texts = tuple(table["label"])
    labels = TAGS.decoded(np.arange(len(texts)), texts)
    examples = lindley.Examples(np.load(path), labels, TAGS.label_set(texts))
    train, test = (examples[(table["split"] == each).to_numpy()] for each in ("train", "test"))
    return train, test


def regressions(train: lindley.Examples, inputs: np.ndarray) -> np.ndarray:
    """`[strength, example, tag]`, the log-odds from one logistic regression for each tag."""
    present = train.labels.sum(axis=0)
    frequency = np.log((present + 0.5) / (len(train) - present + 0.5))
    log_odds = np.tile(frequency, (len(_STRENGTHS), len(inputs), 1))
    for tag in np.flatnonzero((present > 0) & (present < len(train))):
        model = LogisticRegression(max_iter=300, warm_start=True)
        for at, strength in enumerate(_STRENGTHS):
            model.set_params(C=strength).fit(train.inputs, train.labels[:, tag])
            log_odds[at, :, tag] = model.decision_function(inputs)
    return log_odds


def learners(train: lindley.Examples, rows: np.ndarray, inputs: np.ndarray) -> Iterator[tuple]:
    """The log-odds of `inputs` from each learner, after those training `rows`."""
    agent, seen = lindley.GP().adapt(train.inputs, stream(0, "adapt")), train[rows]
    yield "gp", agent.observe_tags(seen, stream(0)).log_odds(inputs)
    yield "saved gp", agent.private().observe_tags(seen, stream(0)).log_odds(inputs)
    fits = sum(
        log_likelihoods(regressions(seen[rest], seen.inputs[fold]), seen.labels[fold]).sum(axis=1)
        for rest, fold in KFold(5).split(rows)
    )
    log_odds = regressions(seen, inputs)
    yield "one penalty", log_odds[fits.sum(axis=1).argmax()]
    yield "own penalties", np.take_along_axis(log_odds, fits.argmax(axis=0)[None, None], 0)[0]


def trials(name: str, folder: Path) -> Iterator[dict]:
    """The test loss and micro-F1 of each learner, on the same rows."""
    train, test = split(name, folder)
    for n, draws in _DRAWS.items():
        for draw in range(draws):
            rows = stream(draw, "tags").permutation(len(train))[:n]
            for learner, log_odds in learners(train, rows, test.inputs):
                loss = -log_likelihoods(log_odds, test.labels).sum(axis=1).mean() / np.log(2)
                f1 = f1_score(test.labels, log_odds > 0, average="micro")
                yield {"data": name, "n": len(rows), "learner": learner, "loss": loss, "f1": f1}


def scoreboard() -> Rows:
    """The mean loss and micro-F1 of each learner."""
    yield "Data", "Labels", "`gp`", "Saved by `fit`", "Regressions, one penalty", "A penalty each"
    for (name, n), own in pl.read_csv(_RESULTS).group_by("data", "n", maintain_order=True):
        means = own.group_by("learner", maintain_order=True).agg(pl.mean("loss", "f1"))
        yield name, f"{n:,}", *(f"{loss:.2f} / {f1:.1%}" for _, loss, f1 in means.rows())


def main() -> None:
    """Compute what is missing, and renew the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    folder = parser.parse_args().vectors
    warnings.simplefilter("ignore")
    for name in ("nlupp", "goemotions"):
        done = pl.read_csv(_RESULTS).to_dicts() if _RESULTS.exists() else []
        if name not in {row["data"] for row in done}:
            write_table(pl.DataFrame([*done, *trials(name, folder)]), _RESULTS)
    rewrite_page("methods/tags.md", [scoreboard])


if __name__ == "__main__":
    main()
