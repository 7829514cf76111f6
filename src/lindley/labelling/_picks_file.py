"""`picks.csv` and the other tables that a person fills in: what they hold, and their writing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.files import StrPath
from lindley.core.origins import Origin
from lindley.core.units import per_nat
from lindley.datasets import Dataset, describe
from lindley.labelling._digests import row_digests
from lindley.labelling._labels import origin_column
from lindley.selection import Picks
from lindley.store import cells_of, claim, csv_path, is_untouched, with_checksum, write_csv

_HEADER_WITHOUT_DIGESTS = re.compile(
    r"rank,row,id,score(,origin)?(,text|,file)?,label(,suggested|,information_gain)?\r?\n"
)


def picks_table(
    dataset: Dataset, picks: Picks, unit: str, origin: Origin | Ints, *, digests: bool = True
) -> pl.DataFrame:
    """`rank, row, id, score, digest, origin`, the examples' content, and `label`.

    `picks.rows` are positions in `dataset.train`. Examples that have no content take no `digests`.
    """
    examples = dataset.train[picks.rows]
    described = describe(dataset, examples)
    table = pl.DataFrame(
        [
            pl.Series("rank", np.arange(1, len(examples) + 1)),
            described["row"],
            described["id"],
            pl.Series("score", picks.scores * per_nat(unit)).fill_nan(None),
            *([row_digests(dataset, examples)] if digests else []),
            origin_column(np.full(len(examples), origin)),
            *described.drop("row", "id"),
        ]
    )
    return with_checksum(table) if digests else table


@dataclass(frozen=True, eq=False)
class PicksFile:
    """Where picks, an audit, checks or certified labels go. Making one claims the place.

    An earlier such file is replaced if nobody has edited it, and `dataset` has all its labels.
    """

    out: StrPath
    inputs: Sequence[object]
    dataset: Dataset
    force: bool

    def __post_init__(self) -> None:
        self._claim()

    @property
    def path(self) -> Path:
        """The file."""
        return csv_path(self.out, "The rows")

    def write(self, table: pl.DataFrame) -> None:
        """Write `table` whole."""
        write_csv(table, self._claim(), for_spreadsheet=True)

    def _claim(self) -> Path:
        return claim(self.path, self.inputs, force=self.force, is_spare=self._is_spare)

    def _is_spare(self, path: Path) -> bool:
        try:
            content = path.read_bytes().decode("utf-8-sig")
            earlier, has_checksum = cells_of(content), is_untouched(content)
        except (UnicodeDecodeError, pl.exceptions.PolarsError):
            return False
        if earlier.is_empty():  # Without a line there is no cell for the checksum.
            return content.startswith("rank,row,id,score,")
        if not (has_checksum or _HEADER_WITHOUT_DIGESTS.match(content)):
            return False
        rows = earlier["row"].cast(pl.Int64, strict=False).drop_nulls().to_numpy()
        own = describe(self.dataset, np.flatnonzero(np.isin(self.dataset.item_rows[:, 0], rows)))
        own = own.cast(pl.String)
        if "source" in earlier.columns:
            earlier = earlier.filter(source="person")
        loses_labels = bool(_cells_lacking(earlier.drop_nulls("label"), own, "label"))
        return not loses_labels and (has_checksum or self._looks_unedited(earlier, own))

    def _looks_unedited(self, table: pl.DataFrame, own: pl.DataFrame) -> bool:
        """For picks with no digests to carry a checksum, such as those of `score`."""
        numbers = pl.selectors.by_name("row", "score", "information_gain", require_all=False)
        has_word = numbers.is_not_null() & numbers.cast(pl.Float64, strict=False).is_null()
        ranks = pl.int_range(1, len(table) + 1, eager=True).cast(pl.String)
        suggested = set(table.get_column("suggested", default=pl.Series([None])))
        # If a few ids or texts differ, a person has edited them. If most do, the data are others.
        shared = {"id", "text"} & set(table.columns) & set(own.columns)
        return not (
            any(table.select(has_word.any()).row(0))
            or not table["rank"].equals(ranks)
            or suggested - {None, *self.dataset.classes}
            or any(0 < 2 * len(_cells_lacking(table, own, name)) <= len(table) for name in shared)
        )


def _cells_lacking(table: pl.DataFrame, own: pl.DataFrame, column: str) -> set[tuple[str, ...]]:
    return set(table.select("row", column).rows()) - set(own.select("row", column).rows())
