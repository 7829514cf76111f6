"""`audit` beside cleanlab on tags, where 5% of the rows have lost one or gained a wrong one.

Run: LINDLEY_DATA=FOLDER python -m experiments.audit.tags VECTORS

VECTORS is a folder for the texts' vectors. The peer needs `pip install cleanlab`.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from cleanlab.multilabel_classification.rank import get_label_quality_scores
from scipy.special import expit
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold

import lindley
from experiments.files import write_table
from experiments.tags.run import regressions, split
from lindley.core.label_types import TAGS
from lindley.core.tags import log_likelihoods

ROWS, SHARE, DRAWS = 3000, 0.05, 3


def with_mistakes(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half of the changed rows lose one of their tags, and the others gain any other."""
    given = truth.copy()
    for row in rng.permutation(len(truth))[: round(SHARE * len(truth))]:
        loses = truth[row].any() and rng.random() < 0.5
        given[row, rng.choice(np.flatnonzero(truth[row] == loses))] ^= True
    return given


def by_cleanlab(examples: lindley.Examples) -> list[np.ndarray]:
    """Its scores on five-fold logistic regressions: with the best penalty, and with one a tag."""
    folds = list(KFold(5, shuffle=True, random_state=0).split(examples.inputs))
    parts = [regressions(examples[rest], examples.inputs[fold]) for rest, fold in folds]
    log_odds = np.hstack(parts)[:, np.concatenate([fold for _, fold in folds]).argsort()]
    fits = log_likelihoods(log_odds, examples.labels).sum(axis=1)
    own = np.take_along_axis(log_odds, fits.argmax(axis=0)[None, None], 0)[0]
    lists = [np.flatnonzero(row).tolist() for row in examples.labels]
    tuned = log_odds[fits.sum(axis=1).argmax()], own
    return [-get_label_quality_scores(lists, expit(each)) for each in tuned]


def trial(truth: lindley.Examples, draw: int) -> dict:
    """The average precisions, and how good our flags and their corrections are."""
    noisy = replace(truth, labels=with_mistakes(truth.labels, np.random.default_rng(draw)))
    given, right = (TAGS.written(each.labels, each).to_numpy() for each in (noisy, truth))
    table = lindley.audit((truth.inputs, given), label_type="tags", progress=False).table.sort(
        "row"
    )
    is_wrong, is_flagged = given != right, table["chance_wrong"].to_numpy() > 0.5
    scores = (-table["rank"].to_numpy(), *by_cleanlab(noisy))
    names = ("average_precision", "cleanlab_one_penalty", "cleanlab_own_penalties")
    return {
        **{
            name: average_precision_score(is_wrong, s)
            for name, s in zip(names, scores, strict=True)
        },
        "precision": is_wrong[is_flagged].mean(),
        "recall": is_flagged[is_wrong].mean(),
        "corrected": (table["suggested"].to_numpy() == right)[is_wrong & is_flagged].mean(),
    }


def main() -> None:
    """Measure both data sets, and print the means."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    found = []
    for name in ("nlupp", "goemotions"):
        rows = split(name, parser.parse_args().vectors)[0][-ROWS:]
        found += [{"data": name, "draw": draw, **trial(rows, draw)} for draw in range(DRAWS)]
    write_table(table := pl.DataFrame(found), Path(__file__).with_name("tags.csv"))
    print(table.drop("draw").group_by("data", maintain_order=True).mean())


if __name__ == "__main__":
    main()
