"""Writing the checks or the certified labels, but never over anything that a person typed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lindley.core.files import StrPath
from lindley.core.items import Numbers
from lindley.datasets import Dataset
from lindley.labelling._picks_file import PicksFile
from lindley.store import with_checksum


def write_certification(
    table: pl.DataFrame, out: StrPath, inputs: Sequence[object], *, force: bool
) -> None:
    """Write `table`. An earlier one is replaced only if it is unedited, and no label is lost."""
    kept = table.filter(source="person") if "source" in table.columns else table.clear()
    rows, at = kept["row"].to_numpy()[:, None], np.arange(len(kept))
    known = Dataset("", "label", Numbers(rows), rows, at, tuple(kept["label"]), None, None, at, at)
    # People type into the last column of the checks.
    place = table.get_column_index("sample") if "sample" in table.columns else table.width
    sealed = table.clone().insert_column(place, pl.lit(None, pl.String).alias("seal"))
    PicksFile(out, inputs, known, force).write(with_checksum(sealed))
