"""`demo`: both halves of Lindley on scikit-learn's digits, with no download and no torch."""

from dataclasses import replace
from pathlib import Path

from sklearn.datasets import load_digits

from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.core.units import Unit
from lindley.datasets import load
from lindley.study.probe import probe
from lindley.study.report import Report, report
from lindley.study.simulate import simulate

CORESET_FOLDER = "coreset"


@documents_options
def demo(
    *,
    seed: int = 0,
    unit: Unit = "bits",
    out: StrPath | None = None,
    force: bool = False,
    progress: bool = True,
) -> Report:
    """Probe three representations of handwritten digits, then see how few examples are needed.

    Args:
        out: A folder for the probe's results and report; the simulation's go in `coreset` there.
    """
    digits = load_digits()
    data = replace(load((digits.images, digits.target)), name="Digits", task="digit")
    folder = None if out is None else Path(out)
    results = [
        probe(
            data,
            rep=["raw", "pca:4", "random:64"],
            sizes=[1, 3, 8, 20, 50, 150, 450, "all"],
            seed=seed,
            unit=unit,
            out=folder,
            force=force,
            progress=progress,
        ),
        simulate(
            data,
            budget=50,
            trials=2,
            batch_size=5,
            seed=seed,
            unit=unit,
            out=folder and folder / CORESET_FOLDER,
            force=force,
            progress=progress,
        ),
    ]
    return report(results)
