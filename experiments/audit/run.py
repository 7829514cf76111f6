"""The figures of docs/methods/audit.md: `audit` beside cleanlab, on real and flipped labels.

Run: LINDLEY_DATA=... python experiments/audit/run.py VECTORS

VECTORS is a folder with `agnews.npz` and `banking77.npz` (`lindley embed` with
`hf:sentence-transformers/all-MiniLM-L6-v2`) and `mnist-edges.npz` (with `edges`). The peer needs
`pip install cleanlab`. Cases that are in `results.csv` already are skipped.
"""

import argparse
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import lindley

RESULTS = Path(__file__).with_name("results.csv")
ROWS = 5000
ANNOTATORS = ("first", "second", "third")


def sample(file: Path, n_rows: int):
    """Some training rows at random: their positions, vectors and true labels."""
    arrays = np.load(file)
    rows = np.sort(np.random.default_rng(0).permutation(len(arrays["y_train"]))[:n_rows])
    return rows, arrays["x_train"][rows].astype(np.float32), arrays["y_train"][rows].astype(str)


def flipped(truth, share: float):
    """`truth`, with that share of the labels moved to another class at random."""
    rng, (classes, codes) = np.random.default_rng(1), np.unique(truth, return_inverse=True)
    chosen = rng.permutation(len(truth))[: round(share * len(truth))]
    codes[chosen] = (codes[chosen] + rng.integers(1, len(classes), len(chosen))) % len(classes)
    return classes[codes]


def by_cleanlab(inputs, labels, is_wrong) -> dict:
    """Its default score and filter, on the logistic regression with the least 5-fold log loss."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    codes, centred = np.unique(labels, return_inverse=True)[1], inputs - inputs.mean(axis=0)
    scaled = centred / np.sqrt(np.square(centred).sum(axis=1).mean())
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    models = (LogisticRegression(C=c, max_iter=1000) for c in (0.3, 1, 3, 10))
    probabilities = min(
        (
            cross_val_predict(each, scaled, codes, cv=folds, method="predict_proba")
            for each in models
        ),
        key=partial(log_loss, codes),
    )
    quality = get_label_quality_scores(codes, probabilities)
    flagged = find_label_issues(codes, probabilities, n_jobs=1)
    return {
        "cleanlab_average_precision": average_precision_score(is_wrong, -quality),
        "cleanlab_f1": f1_score(is_wrong, flagged),
        "cleanlab_flagged": flagged.mean(),
    }


def single_labels(file: Path, noise: float | pl.Series, *, peer: bool, n_rows: int = ROWS) -> dict:
    """An audit of flipped labels, or of those that people gave."""
    rows, inputs, truth = sample(file, n_rows)
    labels = (
        flipped(truth, noise) if isinstance(noise, float) else noise.to_numpy()[rows].astype(str)
    )
    is_wrong = labels != truth
    table = lindley.audit((inputs, labels), progress=False).table.sort("row")
    chance = table["chance_wrong"].to_numpy()
    figures = {
        "rows": len(rows),
        "wrong": is_wrong.mean(),
        "estimated": chance.mean(),
        "flagged": (chance > 0.5).mean(),
    }
    if is_wrong.any():
        tenths = np.minimum(10 * chance, 9).astype(int)
        figures |= {
            "average_precision": average_precision_score(is_wrong, -table["rank"].to_numpy()),
            "f1": f1_score(is_wrong, chance > 0.5),
            "calibration_error": np.abs(np.bincount(tenths, chance - is_wrong)).sum() / len(rows),
        }
    return figures | (by_cleanlab(inputs, labels, is_wrong) if peer else {})


def three_votes(file: Path, crowd: pl.DataFrame) -> dict:
    """How often the combined label is wrong, and how often the majority."""
    _, inputs, truth = sample(file, len(crowd))
    votes = crowd.unpivot(ANNOTATORS, index="row", variable_name="who", value_name="label")
    result = lindley.audit(inputs, labels=votes, annotator="who", progress=False)
    return {
        "rows": len(truth),
        "wrong": (result.table.sort("row")["given"].to_numpy() != truth).mean(),
        "estimated": result.summary["estimated_share"],
        "majority_wrong": (crowd["majority"].to_numpy() != truth).mean(),
    }


def cases(data: Path, vectors: Path) -> Iterator[tuple[str, partial]]:
    """Each case's name, and the work that gives its figures."""
    cifar, crowd = data / "cifar10-dinov2.npz", pl.read_csv(data / "annotators/cifar10n.csv.gz")
    news = pl.read_csv(data / "annotators/agnews.csv.gz")["label"]
    for name in ("majority", "first"):
        yield f"cifar10n {name}", partial(single_labels, cifar, crowd[name], peer=True)
    yield "agnews crowd", partial(single_labels, vectors / "agnews.npz", news, peer=True)
    for name in ("banking77", "mnist-edges"):
        for share in (0.1, 0.05, 0.2, 0.0):
            peer = (name, share) == ("banking77", 0.1)
            work = partial(single_labels, vectors / f"{name}.npz", share, peer=peer)
            yield f"{name} {share:.0%} flipped", work
    yield "cifar10n three votes", partial(three_votes, cifar, crowd)


def main() -> None:
    """Run the cases that have no result yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    vectors = parser.parse_args().vectors
    done = pl.read_csv(RESULTS).to_dicts() if RESULTS.exists() else []
    for name, work in cases(Path(os.environ["LINDLEY_DATA"]), vectors):
        if name not in {each["case"] for each in done}:
            done.append({"case": name, **work()})
            pl.DataFrame(done).write_csv(RESULTS, float_precision=4)
            print(done[-1], flush=True)


if __name__ == "__main__":
    main()
