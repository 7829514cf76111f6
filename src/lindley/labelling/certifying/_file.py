"""Writing the checks or the certified labels, but never over anything that a person typed.

The first cell of the `seal` column is a checksum of the rest, by which an untouched file is known.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from lindley.core.digests import digest
from lindley.core.errors import InputError, muted_notices
from lindley.core.files import StrPath
from lindley.datasets import read_table
from lindley.labelling._picks_file import claim_picks
from lindley.store import claim_csv, csv_text, write_csv

_DIGITS = 12


def write_certification(
    table: pl.DataFrame, out: StrPath, inputs: Sequence[object], *, force: bool
) -> None:
    """Write `table`. An earlier one is replaced only if it is unedited, and no label is lost."""
    path = claim_csv(out, inputs, "The checks and the labels")
    if not _loses_nothing(path, table):
        claim_picks(path, inputs, force=force)
    seal = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(_seal_of(table))).alias("seal")
    # People type into the last column of the checks.
    place = table.get_column_index("sample") if "sample" in table.columns else table.width
    write_csv(table.clone().insert_column(place, seal), path, for_spreadsheet=True)


def _loses_nothing(path: Path, table: pl.DataFrame) -> bool:
    with suppress(InputError, pl.exceptions.ColumnNotFoundError), muted_notices():
        earlier = read_table(path)
        if earlier["seal"].drop_nulls().to_list() == [_seal_of(earlier.drop("seal"))]:
            return _by_people(earlier) <= _by_people(table)
    return False


def _by_people(table: pl.DataFrame) -> set[tuple[str, ...]]:
    if "source" not in table.columns:
        return set()
    return set(table.filter(source="person").select("row", "label").cast(pl.String).rows())


def _seal_of(table: pl.DataFrame) -> str:
    return "s" + digest(csv_text(table))[:_DIGITS]  # The letter keeps it text in a spreadsheet.
