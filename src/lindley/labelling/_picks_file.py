"""`picks.csv`: what it holds, and where it may be written."""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.errors import InputError, muted_notices
from lindley.core.files import StrPath
from lindley.core.formulas import restore_text
from lindley.core.units import per_nat
from lindley.datasets import Dataset, describe, read_table
from lindley.labelling._digests import DIGEST, has_whole_seal, row_digests, sealed
from lindley.selection import Picks
from lindley.store import claim_csv

_UNSEALED_HEADER = re.compile(
    r"rank,row,id,score(,text|,file)?,label(,suggested|,information_gain)?\r?\n"
)
_LINES_THAT_MAY_BE_A_HEADER = 20
_BYTES_EXAMINED = 1 << 20


def picks_table(dataset: Dataset, picks: Picks, unit: str, *, digests: bool = True) -> pl.DataFrame:
    """`rank, row, id, score, digest`, the examples' content, and `label`.

    `picks.rows` are positions in `dataset.train`. After a change to the table, call `sealed`.
    Examples that have no content take no `digests`.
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
            *described.drop("row", "id"),
        ]
    )
    return sealed(table) if digests else table


def claim_picks(
    out: StrPath, inputs: Iterable[object], dataset: Dataset | None = None, *, force: bool
) -> Path:
    """The path for the picks. Fails now if it cannot be written, or if that would lose work.

    Earlier picks are replaced if nobody has edited them, and they hold no labels that `dataset`
    lacks. `force` replaces other files too, but never edited picks or a file of labels.
    """
    path = claim_csv(out, inputs, "The picks")
    if not path.exists() or not path.stat().st_size:
        return path
    remedy = "so it is never overwritten. Choose another --out; --labels takes its labels."
    if (earlier := _read_untouched(path, dataset)) is not None:
        if n_labels := _count_new_labels(earlier, dataset):
            raise InputError(f"{path} holds {n_labels} label(s) that the data do not, {remedy}")
    elif holds_answers(path) or _has_header(path, {"row", "id"}):
        raise InputError(f"{path} holds {_what_was_typed(path)}, {remedy}")
    elif not force:
        raise InputError(f"{path} is not a file of picks. Choose another --out, or add --force.")
    return path


def holds_answers(path: Path) -> bool:
    """Whether a person may have typed labels into the file: it holds picks, or is one of labels."""
    return holds_picks(path) or _has_header(path, {"row", "label"}, {"id", "label"})


def holds_picks(path: Path) -> bool:
    """Whether the file was once picks, even if it has been renamed, edited or damaged since."""
    has_digest = re.search(rf"\b{DIGEST.pattern}-", _start_of(path)) is not None
    return has_digest or _has_header(path, {"rank", "row"}, {"row", "id", "score"})


def _start_of(path: Path) -> str:
    """The first ASCII characters, which need no parsing and are the same in any encoding."""
    with path.open("rb") as file:
        return file.read(_BYTES_EXAMINED).replace(b"\0", b"").decode("ascii", "ignore").lower()


def _has_header(path: Path, *headers: set[str]) -> bool:
    lines = _start_of(path).splitlines()[:_LINES_THAT_MAY_BE_A_HEADER]
    names = ({cell.strip(" \"'") for cell in re.split("[,;\t|]", line)} for line in lines)
    return any(header <= each for each in names for header in headers)


def _read_untouched(path: Path, dataset: Dataset | None) -> pl.DataFrame | None:
    """The file's cells, if they are all as Lindley wrote them."""
    try:
        content = path.read_bytes().decode("utf-8-sig")
        is_sealed = has_whole_seal(content) or _is_bare_header(content)
        if not (is_sealed or _UNSEALED_HEADER.match(content)):
            return None
        table = restore_text(pl.read_csv(io.StringIO(content), infer_schema=False))
    except (UnicodeDecodeError, pl.exceptions.PolarsError):
        return None
    return table if is_sealed or _has_only_our_cells(table, dataset) else None


def _is_bare_header(content: str) -> bool:
    """Picks without a single line have no digest that could carry the checksum."""
    return content.startswith("rank,row,id,score,digest,") and len(content.splitlines()) == 1


def _has_only_our_cells(table: pl.DataFrame, dataset: Dataset | None) -> bool:
    """Whether picks without a checksum look unedited: those of `score` and the first release."""
    numbers = pl.selectors.by_name("rank", "row", "score", "information_gain", require_all=False)
    has_word = numbers.is_not_null() & numbers.cast(pl.Float64, strict=False).is_null()
    if any(table.select(has_word.any()).row(0)):
        return False
    if not table["rank"].equals(pl.int_range(1, len(table) + 1, eager=True).cast(pl.String)):
        return False
    if dataset is None:
        return not table["label"].count()
    if "suggested" in table.columns and set(table["suggested"]) - {None, *dataset.classes}:
        return False
    # The picks of other data differ in most of their ids or texts, and an edit is in few.
    own = _described_rows(table, dataset)
    for name in {"id", "text"} & set(table.columns) & set(own.columns):
        n_other = len(set(table.select("row", name).rows()) - set(own.select("row", name).rows()))
        if 0 < 2 * n_other <= len(table):
            return False
    return True


def _count_new_labels(earlier: pl.DataFrame, dataset: Dataset | None) -> int:
    if dataset is None or "label" not in earlier.columns or "source" in earlier.columns:
        return 0
    filled = earlier.drop_nulls("label")
    known = set(_described_rows(filled, dataset).select("row", "label").rows())
    return sum(pair not in known for pair in filled.select("row", "label").rows())


def _described_rows(table: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    rows = table["row"].cast(pl.Int64, strict=False).drop_nulls().to_numpy()
    mentioned = np.flatnonzero(np.isin(dataset.item_rows[:, 0], rows))
    return describe(dataset, mentioned).cast(pl.String)


def _what_was_typed(path: Path) -> str:
    n_labels = 0
    with suppress(InputError), muted_notices():
        n_labels = sum(each.count() for each in read_table(path) if each.name.lower() == "label")
    return f"{n_labels} label(s)" if n_labels else "edits that may be somebody's answers"
