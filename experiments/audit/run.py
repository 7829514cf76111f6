"""The figures of docs/methods/audit.md: `audit` beside cleanlab, on real and flipped labels.

Run: LINDLEY_DATA=FOLDER python -m experiments.audit.run VECTORS

VECTORS is a folder with `agnews.npz` and `banking77.npz`, from `lindley embed` with
`hf:sentence-transformers/all-MiniLM-L6-v2`. The peer needs `pip install cleanlab`. Cases that are
in `results.csv` already are skipped.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import lindley
from experiments.files import Rows, data_folder, rewrite_page, write_table

RESULTS = Path(__file__).with_name("results.csv")
ROWS, CORRECTIONS, CHECKS = 5000, 100, 100
DRAWS, DRAWS_AUDITED = 100, 10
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


def by_cleanlab(inputs, labels, strengths=(0.3, 1, 3, 10)):
    """Its default score and flags on the best of these logistic regressions, and that one's C."""
    codes, centred = np.unique(labels, return_inverse=True)[1], inputs - inputs.mean(axis=0)
    scaled = centred / np.sqrt(np.square(centred).sum(axis=1).mean())
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    predict = partial(cross_val_predict, X=scaled, y=codes, cv=folds, method="predict_proba")
    found = {c: predict(LogisticRegression(C=c, max_iter=1000)) for c in strengths}
    best = min(found, key=lambda c: log_loss(codes, found[c]))
    flags = find_label_issues(codes, found[best], n_jobs=1)
    return -get_label_quality_scores(codes, found[best]), flags, best


def single_labels(file: Path, people: pl.Series | None) -> dict:
    """An audit of people's labels, or of a tenth flipped; and what checks then add to it."""
    rows, inputs, truth = sample(file, ROWS)
    given = flipped(truth, 0.1) if people is None else people.to_numpy()[rows].astype(str)
    is_wrong, audit = given != truth, partial(lindley.audit, (inputs, given), progress=False)
    first, (scores, flags, strength) = audit(), by_cleanlab(inputs, given)
    by_row = first.table.sort("row")

    def filled(lines: pl.DataFrame, n: int) -> pl.DataFrame:
        labels = pl.when(pl.col("rank") <= n).then(pl.Series(truth[lines["row"]]))
        return lines.with_columns(label=labels)

    corrected, intervals, later = filled(first.table, CORRECTIONS), [], []
    for seed in range(DRAWS):
        checks = filled(lindley.estimate(corrected, budget=CHECKS, seed=seed).table, CHECKS)
        summary = lindley.estimate(corrected, labels=checks).summary
        intervals.append((summary["wrong_low"], summary["wrong_high"]))
        if seed < DRAWS_AUDITED:
            is_open = ~np.isin(np.arange(ROWS), [*corrected["row"][:CORRECTIONS], *checks["row"]])
            ours = audit(labels=[corrected, checks]).table.sort("row")["chance_wrong"] > 0.5
            theirs = by_cleanlab(inputs, np.where(is_open, given, truth), [strength])[1]
            later.append(
                [f1_score(is_wrong[is_open], np.asarray(each)[is_open]) for each in (ours, theirs)]
            )
    (low, high), (later_f1, later_cleanlab_f1) = np.transpose(intervals), np.mean(later, axis=0)
    return {
        "wrong": is_wrong.mean(),
        "least": first.summary["least_share"],
        "average_precision": average_precision_score(is_wrong, -by_row["rank"].to_numpy()),
        "cleanlab_average_precision": average_precision_score(is_wrong, scores),
        "f1": f1_score(is_wrong, by_row["chance_wrong"] > 0.5),
        "cleanlab_f1": f1_score(is_wrong, flags),
        "later_f1": later_f1,
        "later_cleanlab_f1": later_cleanlab_f1,
        "width": np.mean(high - low),
        "covers": np.mean((low <= is_wrong.mean()) & (is_wrong.mean() <= high)),
    }


def three_votes(file: Path, crowd: pl.DataFrame) -> dict:
    """How often the combined label is wrong, and how often the majority."""
    _, inputs, truth = sample(file, len(crowd))
    votes = crowd.unpivot(ANNOTATORS, index="row", variable_name="who", value_name="label")
    result = lindley.audit(inputs, labels=votes, annotator="who", progress=False)
    return {
        "wrong": (result.table.sort("row")["given"].to_numpy() != truth).mean(),
        "least": result.summary["least_share"],
        "majority_wrong": (crowd["majority"].to_numpy() != truth).mean(),
    }


def cases(data: Path, vectors: Path) -> Iterator[tuple[str, partial]]:
    """Each case's name, and the work that gives its figures."""
    cifar, crowd = data / "cifar10-dinov2.npz", pl.read_csv(data / "annotators/cifar10n.csv.gz")
    news = pl.read_csv(data / "annotators/agnews.csv.gz")["label"]
    yield "CIFAR-10N, majority", partial(single_labels, cifar, crowd["majority"])
    yield "CIFAR-10N, first annotator", partial(single_labels, cifar, crowd["first"])
    yield "AG News, crowd", partial(single_labels, vectors / "agnews.npz", news)
    yield "Banking77, flipped", partial(single_labels, vectors / "banking77.npz", None)
    yield "CIFAR-10N, three votes", partial(three_votes, cifar, crowd)


def audits() -> Rows:
    """The table of the manual."""
    before, after = ("Average precision", "F1", "F1 after checks"), ("Width", "Covered")
    yield "Labels", "Wrong", '"At least"', *before, *after
    for each in pl.read_csv(RESULTS).drop_nulls("f1").iter_rows(named=True):
        name, wrong, least, *scores, width, covers = list(each.values())[:11]
        pairs = (f"{ours:.2f} / {theirs:.2f}" for ours, theirs in np.reshape(scores, (3, 2)))
        yield name, f"{wrong:.1%}", f"{least:.1%}", *pairs, f"{width:.1%}", f"{covers:.0%}"


def main() -> None:
    """Run the cases that have no result yet, and write their table into the manual."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    done = pl.read_csv(RESULTS).to_dicts() if RESULTS.exists() else []
    for name, work in cases(data_folder(), parser.parse_args().vectors):
        if name not in {each["case"] for each in done}:
            done.append({"case": name, **work()})
            write_table(pl.DataFrame(done), RESULTS)
    rewrite_page("methods/audit.md", [audits])


if __name__ == "__main__":
    main()
