"""Finding a pool's rows by the words in them."""

import numpy as np
import polars as pl

from lindley.core.arrays import Bools
from lindley.core.items import Sentences
from lindley.datasets import Dataset, describe


class Keywords:
    """What a person sees of each training example: its text or its cells, and its id."""

    def __init__(self, dataset: Dataset) -> None:
        if isinstance(dataset.items, Sentences):  # The word itself, and not its whole sentence.
            contents = pl.Series(dataset.items.words).gather(dataset.item_rows[dataset.train, 0])
        else:
            shown = describe(dataset, dataset.train).drop("row", "label", "file", strict=False)
            if dataset.ids is None and shown.width > 1:
                shown = shown.drop("id")
            joined = pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)
            contents = shown.select(joined).to_series()
        self._contents = _folded(contents)

    def matching(self, query: str) -> Bools:
        """Whether each has every word of `query` in it, in any case and order."""
        found = np.ones(len(self._contents), dtype=bool)
        for word in _folded(pl.Series(query.split(), dtype=pl.String)):
            found &= self._contents.str.contains(word, literal=True).to_numpy()
        return found


def _folded(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKC").str.to_lowercase()
