"""`picks.csv`: what it holds, and where it may be written."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.errors import InputError, muted_notices
from lindley.core.files import StrPath, refuse_input
from lindley.core.units import per_nat
from lindley.datasets import Dataset, describe, read_table
from lindley.selection import Picks

_FIRST_COLUMNS = ["rank", "row", "id", "score"]


def picks_table(dataset: Dataset, picks: Picks, unit: str) -> pl.DataFrame:
    """`rank, row, id, score`, the text or file if there is one, and `label`.

    `picks.rows` are positions in `dataset.train`.
    """
    examples = dataset.train[picks.rows]
    described = describe(dataset, examples)
    return pl.DataFrame(
        [
            pl.Series("rank", np.arange(1, len(examples) + 1)),
            described["row"],
            described["id"],
            pl.Series("score", picks.scores * per_nat(unit)).fill_nan(None),
            *described.drop("row", "id"),
        ]
    )


def claim_picks(
    out: StrPath, inputs: Iterable[object], dataset: Dataset | None = None, *, force: bool
) -> Path:
    """The path for the picks, once it is sure that writing there loses nothing.

    Earlier picks are replaced, but never if they hold labels that `dataset` does not.
    """
    path = Path(out).expanduser()
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InputError(f"The picks go into a CSV file, not {path}. Give --out FILE.csv.")
    refuse_input(path, inputs)
    if not path.exists() or not path.stat().st_size:
        return path
    earlier = _read_earlier(path)
    if n_labels := _count_new_labels(earlier, dataset):
        raise InputError(
            f"{path} holds {n_labels} label(s) that the data do not, so it is never "
            "overwritten. Choose another --out; select takes those labels with --labels."
        )
    if earlier.columns[:4] != _FIRST_COLUMNS and not force:
        raise InputError(f"{path} is not a file of picks. Choose another --out, or add --force.")
    return path


def _read_earlier(path: Path) -> pl.DataFrame:
    with muted_notices():
        try:
            table = read_table(path)
        except InputError:
            return pl.DataFrame()
    return pl.DataFrame({column.name.lower(): column for column in table})


def _count_new_labels(earlier: pl.DataFrame, dataset: Dataset | None) -> int:
    if "label" not in earlier.columns or not {"row", "rank"} & set(earlier.columns):
        return 0
    filled = earlier.drop_nulls("label")
    if dataset is None or "row" not in filled.columns:
        return len(filled)
    rows = filled["row"].cast(pl.Int64, strict=False)
    mentioned = np.flatnonzero(np.isin(dataset.item_rows[:, 0], rows.drop_nulls().to_numpy()))
    known = set(describe(dataset, mentioned).select("row", "label").rows())
    return sum(pair not in known for pair in zip(rows, filled["label"], strict=True))
