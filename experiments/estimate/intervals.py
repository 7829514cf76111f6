"""How often the intervals of `estimate` cover, and how wide they are beside ppi-python's.

Run: LINDLEY_DATA=FOLDER python -m experiments.estimate.intervals VECTORS

VECTORS is the scoreboard's folder of vectors. The peer needs `pip install ppi-python`. Cases that
are in `intervals.csv` already are skipped. The samples are drawn without the files in between.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import precision_recall_fscore_support

import lindley
from experiments.files import Rows, data_folder, rewrite_page, write_table
from experiments.scoreboard.data import split
from lindley.core.examples import UNLABELLED
from lindley.core.seeds import stream
from lindley.estimation import CheckedPredictions, membership

RESULTS = Path(__file__).with_name("intervals.csv")
CHECKS, DRAWS = (50, 150, 500), 1000
_Z = 1.959964
_PEER_CLASSES, _PEER_COVERS = 10, 0.94


def cases(vectors: Path) -> Iterator[tuple[str, pl.DataFrame, str | None]]:
    """A name, predictions with their `true_label`, and the one class to judge if not all."""
    folder, rng = data_folder() / "machine-labels", stream(0, "cases")
    stance = pl.read_csv(folder / "stance.csv.gz")
    yield "Stance", stance, None
    yield "SemEval", pl.read_csv(folder / "semeval.csv.gz").with_columns(confidence=1), None
    yield "ImageNet", pl.read_csv(folder / "imagenet.csv.gz"), None
    for title, name in (("TREC", "trec"), ("Banking77", "banking77"), ("AG News", "agnews")):
        rows, _ = split(name, vectors, 0, dev=False)
        model = lindley.fit((rows.inputs[:300], rows.labels[:300]), progress=False)
        table = lindley.predict(model, rows.inputs[300:], progress=False)
        table = table.with_columns(true_label=pl.Series(rows.labels[300:]))
        yield f"{title}, by `gp` from 300 labels", table, None

    def shuffled(table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(pl.col("true_label").gather(rng.permutation(len(table))))

    common, rare = (
        stance.filter(is_rare == (pl.col("true_label") == "disagrees")) for is_rare in (False, True)
    )
    thinned = pl.concat([common, rare[rng.permutation(len(rare))[: round(len(common) / 49)]]])
    yield "Stance, a class thinned to 2%", thinned, "disagrees"
    yield "Stance, predictions shuffled", shuffled(stance), None
    yield "Stance, thinned and shuffled", shuffled(thinned), "disagrees"


def unchecked(table: pl.DataFrame) -> tuple[CheckedPredictions, np.ndarray, np.ndarray]:
    """The predictions before any check, the true labels, and the classes' names."""
    texts = (table[name].cast(pl.String).fill_null("") for name in ("predicted", "true_label"))
    names, codes = np.unique(np.concatenate([[""], *texts]), return_inverse=True)
    # The blank sorts first, and so becomes UNLABELLED.
    names, (predicted, truth) = names[1:], np.split(codes[1:] - 1, 2)
    every = np.ones(len(table), dtype=bool)
    blank, confidence = np.full(len(table), UNLABELLED), table["confidence"].to_numpy()
    members = membership([[name] for name in names], names)
    return CheckedPredictions(members, predicted, confidence, blank, every, ~every), truth, names


def true_values(predicted: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """By the name of the method that estimates each; NaN where there is none."""
    precision, recall, f1, n = precision_recall_fscore_support(
        truth, predicted, labels=range(max(*truth, *predicted) + 1), zero_division=np.nan
    )
    accuracy = np.array([np.mean(predicted == truth)])
    return {
        "shares": n / n.sum(),
        "accuracy": accuracy,
        "precision": precision,
        "recall": recall,
        "f1": f1,
    }


def by_peer(rows: CheckedPredictions, label: int) -> list[tuple[float, float]]:
    """PPI++ on the model's label, and on that label times its confidence."""
    from ppi_py import ppi_mean_ci

    said, checked = (rows.predicted == label).astype(float), rows.is_checked
    truth = (rows.labels[checked] == label).astype(float)
    guesses = (said, said * rows.confidence)
    with np.errstate(all="ignore"):
        found = [ppi_mean_ci(truth, each[checked], each[~checked], alpha=0.05) for each in guesses]
    return [(low.item(), high.item()) for low, high in found]


def counting_width(rows: CheckedPredictions) -> np.ndarray:
    """That of Wilson's interval on the checks alone, for a file of this size."""
    n = rows.is_checked.sum()
    share = np.bincount(rows.labels[rows.is_checked], minlength=rows.n_classes) / n
    size = n / (1 - rows.is_checked.mean())
    return 2 * _Z * np.sqrt(size * share * (1 - share) + _Z**2 / 4) / (size + _Z**2)


def covers(low: np.ndarray, high: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Up to rounding, since an end may be the truth itself."""
    return (low <= truth + 1e-12) & (truth - 1e-12 <= high)


def measure(table: pl.DataFrame, only: str | None, n_checks: int) -> dict[str, float | None]:
    """The coverage of each quantity in the mean over classes, and the widths for shares."""
    blank, truth, names = unchecked(table)
    values = true_values(blank.predicted, truth)
    judged = np.flatnonzero(names == only) if only else np.arange(len(names))
    compared = judged[:: -(-len(judged) // _PEER_CLASSES)]
    covered, widths, counted, peer = {name: [] for name in values}, [], [], []
    for draw in range(DRAWS):
        is_checked = stream(draw, "checks", n_checks).permutation(len(truth)) < n_checks
        rows = replace(blank, labels=np.where(is_checked, truth, UNLABELLED), is_checked=is_checked)
        for name, value in values.items():
            _, low, high = getattr(rows, name)()
            covered[name].append(np.where(np.isnan(value), np.nan, covers(low, high, value)))
            if name == "shares":
                widths.append(high - low)
        counted.append(counting_width(rows))
        peer.append([by_peer(rows, label) for label in compared])

    by_class = {name: np.mean(each, axis=0) for name, each in covered.items()}
    width, (low, high) = np.mean(widths, axis=0), np.moveaxis(np.array(peer), -1, 0)
    peer_covered = covers(low, high, values["shares"][compared, None]).mean(axis=0)
    # Of the peer's two forms, each class gets the narrower that covers.
    peer_width = np.where(peer_covered >= _PEER_COVERS, (high - low).mean(axis=0), np.inf).min(
        axis=1
    )
    ratios = (width[compared] / peer_width)[np.isfinite(peer_width)]
    return {
        **{
            name: np.nanmean(each[judged] if name != "accuracy" else each)
            for name, each in by_class.items()
        },
        "worst_share": by_class["shares"][judged].min(),
        "width": width[judged].mean(),
        "checks_saved": np.mean(1 - (width / np.mean(counted, axis=0))[judged] ** 2),
        "peer_covers": peer_covered[:, 0].mean(),
        "n_compared": len(ratios),
        "width_over_peer": ratios.mean() if len(ratios) else None,
    }


def coverage() -> Rows:
    """The table of the manual."""
    yield (
        "Predictions",
        "Shares cover",
        "Least of the rest",
        "PPI++ covers",
        "Width over PPI++",
        "Checks saved",
    )
    least = pl.min_horizontal("accuracy", "precision", "recall", "f1").alias("least")
    results = pl.read_csv(RESULTS).with_columns(least)
    for (name,), rows in results.group_by("data", maintain_order=True):
        columns = ("shares", "least", "peer_covers", "width_over_peer", "checks_saved")
        cells = (
            "/".join("–" if each is None else f"{100 * each:z.0f}" for each in rows[column])
            for column in columns
        )
        yield name, *cells


def main() -> None:
    """Write intervals.csv, and its table in the manual."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    done = pl.read_csv(RESULTS).to_dicts() if RESULTS.exists() else []
    for name, table, only in cases(parser.parse_args().vectors):
        for n_checks in CHECKS:
            if not any((each["data"], each["n_checks"]) == (name, n_checks) for each in done):
                done.append({"data": name, "n_checks": n_checks} | measure(table, only, n_checks))
                write_table(pl.DataFrame(done), RESULTS)
    rewrite_page("methods/shares.md", [coverage])


if __name__ == "__main__":
    main()
