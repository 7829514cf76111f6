"""`picks.csv`: what it holds, and where it may be written."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, muted_notices
from lindley.core.examples import UNLABELLED
from lindley.core.files import StrPath, refuse_input
from lindley.core.items import ImageFiles, Sentences, Texts
from lindley.core.units import per_nat
from lindley.datasets import Dataset, as_text, read_table, sentence_of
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


def describe(dataset: Dataset, examples: Ints) -> pl.DataFrame:
    """`row, id`, then `text` or `file` if there is one, and `label`: the examples for people."""
    rows = dataset.item_rows[examples, 0]
    ids = rows.astype(str) if dataset.ids is None else [dataset.ids[each] for each in examples]
    columns = {"id": ids}
    match dataset.items:
        case Texts(texts):
            columns["text"] = [texts[row] for row in rows]
        case Sentences():
            columns["text"] = _in_context(dataset.items, dataset.item_rows[examples])
        case ImageFiles(paths):
            columns["file"] = [os.fsencode(paths[row]).decode(errors="replace") for row in rows]
    labels = dataset.labels[examples]
    columns["label"] = ["" if each == UNLABELLED else dataset.classes[each] for each in labels]
    texts_of = (as_text(pl.Series(name, cells, pl.String)) for name, cells in columns.items())
    return pl.DataFrame([pl.Series("row", rows, pl.Int64), *texts_of])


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


def _in_context(items: Sentences, item_rows: Ints) -> list[str]:
    """Each word's sentence, with the word in square brackets and an arc's head in braces."""
    starts = np.cumsum([0, *map(len, items.sentences)])
    texts = []
    for rows, sentence in zip(item_rows, sentence_of(items, item_rows[:, 0]), strict=True):
        words = list(items.sentences[sentence])
        for position, marks in zip(rows - starts[sentence], ("[]", "{}"), strict=False):
            words[position] = marks[0] + words[position] + marks[1]
        texts.append(" ".join(words))
    return texts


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
