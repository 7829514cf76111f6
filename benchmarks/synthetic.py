"""Seeded inputs of any size. Benchmarks that ask for the same one share its file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import softmax

from lindley.core.arrays import row_chunks
from lindley.core.files import atomic
from lindley.core.seeds import stream

N_DRAWS, N_LABELS, WIDTH = 50, 10, 384


def predictions(folder: Path, n_examples: int) -> Path:
    """Float32 probabilities, `[example, draw, label]`, from draws that disagree a little."""
    rng = np.random.default_rng(0)

    def rows(chunk: slice) -> np.ndarray:
        size = chunk.stop - chunk.start
        shared = 2 * rng.standard_normal((size, 1, N_LABELS), np.float32)
        return softmax(shared + 0.7 * rng.standard_normal((size, N_DRAWS, N_LABELS), np.float32), 2)

    return _saved(folder / f"predictions-{n_examples}.npy", (n_examples, N_DRAWS, N_LABELS), rows)


def class_centres() -> np.ndarray:
    """`[label, feature]`, close enough for the classes to overlap."""
    return 0.15 * np.random.default_rng(0).standard_normal((N_LABELS, WIDTH), np.float32)


def class_labels(n_rows: int) -> np.ndarray:
    """The labels of `class_inputs`."""
    return np.arange(n_rows) % N_LABELS


def class_inputs(folder: Path, n_rows: int, split: str = "train") -> Path:
    """Float32 rows: each class's centre, plus standard normal noise."""
    rng, centres, labels = stream(0, split), class_centres(), class_labels(n_rows)

    def rows(chunk: slice) -> np.ndarray:
        means = centres[labels[chunk]]
        return means + rng.standard_normal(means.shape, np.float32)

    return _saved(folder / f"{split}-{n_rows}.npy", (n_rows, WIDTH), rows)


def mixed_table(n_rows: int) -> pl.DataFrame:
    """Numbers with blanks, amounts, booleans, times, names, and few and very many categories."""
    rng = np.random.default_rng(0)
    columns = {
        "name": np.arange(n_rows),
        "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(18, 90, n_rows)),
        "price": rng.lognormal(3, 1, n_rows).round(2),
        "member": rng.random(n_rows) < 0.3,
        "seen": rng.integers(1.6e9, 1.7e9, n_rows),
        "city": rng.integers(20, size=n_rows),
        # One of 100,000 words for half of the rows, and one of a few common ones for the others.
        "product": rng.integers(np.where(rng.random(n_rows) < 0.5, 100_000, 50)),
        "label": rng.integers(3, size=n_rows),
    }
    return pl.DataFrame(columns, nan_to_null=True).with_columns(
        *(pl.format(f"{name}-{{}}", name).alias(name) for name in ("name", "city", "product")),
        price=pl.format("${}", "price"),
        seen=pl.from_epoch("seen").dt.to_string("%d/%m/%Y %H:%M"),
    )


def _saved(path: Path, shape: tuple[int, ...], rows: Callable[[slice], np.ndarray]) -> Path:
    if not path.exists():
        with atomic(path) as scratch:
            values = np.lib.format.open_memmap(scratch, "w+", np.float32, shape)
            for chunk in row_chunks(len(values), values[0].size):
                values[chunk] = rows(chunk)
    return path
