"""`demo`: a tour of Lindley on scikit-learn's digits, with no download and no torch."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from sklearn.datasets import load_digits

from lindley.core.files import StrPath, atomic
from lindley.core.options import documents_options
from lindley.core.units import Unit
from lindley.datasets import load
from lindley.study.probe import probe
from lindley.study.report import Report, report
from lindley.study.simulate import simulate

CORESET_FOLDER, PRIOR_FOLDER = "coreset", "prior"
_SEEN_BY_THE_PRIOR = 30


@documents_options
def demo(
    *,
    seed: int = 0,
    unit: Unit = "bits",
    out: StrPath | None = None,
    force: bool = False,
    progress: bool = True,
) -> Report:
    """Measure what representations, examples and a prior are worth, on handwritten digits.

    Args:
        out: A folder for the representations' results; the others go in `coreset` and `prior`.
    """

    def options(folder: str) -> dict[str, Any]:
        place = None if out is None else Path(out, folder)
        return {"seed": seed, "unit": unit, "out": place, "force": force, "progress": progress}

    digits = load_digits()
    data = replace(load((digits.images, digits.target)), name="Digits", task="digit")
    sizes = [1, 3, 8, 20, 50, 150]
    representations = ["raw", "pca:4", "random:64"]
    probed = probe(data, rep=representations, sizes=[*sizes, 450, "all"], **options(""))
    picked = simulate(data, budget=50, trials=2, batch_size=5, **options(CORESET_FOLDER))
    with TemporaryDirectory() as scratch:  # A report takes its title from the file's name.
        table = Path(scratch, "Digits.parquet")
        _with_guesses(digits.data, digits.target).write_parquet(table)
        helped = probe(table, prior="older model", sizes=sizes, **options(PRIOR_FOLDER))
    return report([probed, picked, helped])


def write_practice_pool(folder: Path) -> Path:
    """Put the digits into `folder` without labels, to try `lindley label` on; return the file."""
    path = folder / "unlabelled-digits.npz"
    with atomic(path) as scratch:
        np.savez_compressed(scratch, x=load_digits().images.astype(np.uint8))
    return path


def _with_guesses(pixels: Any, labels: Any) -> pl.DataFrame:
    """The digits beside the guesses of a nearest-neighbour model, without those that it saw."""
    seen, rest = pixels[:_SEEN_BY_THE_PRIOR], pixels[_SEEN_BY_THE_PRIOR:]
    nearest = np.square(rest[:, None] - seen).sum(axis=2).argmin(axis=1)
    return pl.DataFrame(
        {"pixels": rest, "label": labels[_SEEN_BY_THE_PRIOR:], "older model": labels[nearest]}
    )
