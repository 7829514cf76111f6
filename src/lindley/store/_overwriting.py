"""The one rule for what a command may overwrite.

An input is never replaced, and neither is a file that may hold a person's labels. Earlier output
whose loss costs nothing is replaced without a question, and any other file only by force.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from lindley.core.errors import InputError
from lindley.core.files import StrPath, claim_file
from lindley.store._checksums import CHECKSUM

_PACKED_TABLES = (".gz", ".zip", ".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".ods")
_HEADERS_OF_LABELS = (
    *({"label", other} for other in ("row", "id", "text")),
    *({"annotation_id"}, {"rank", "row"}),
)
_LABEL_IN_OTHER_FORMATS = re.compile(r'"(label|digest|annotations|annotation_id)"\s*:|__label__')
_LINES_THAT_MAY_BE_A_HEADER = 20
_BYTES_EXAMINED = 1 << 20


def may_hold_labels(path: Path) -> bool:
    """Whether the file has labels or was written to be labelled, however it was edited since.

    It is not parsed, so that a damaged file is protected too. A packed table always counts.
    """
    if path.suffix.lower() in _PACKED_TABLES:
        return True
    with path.open("rb") as file:
        # The ASCII characters are the same in every encoding, once the zeros of UTF-16 are gone.
        start = file.read(_BYTES_EXAMINED).replace(b"\0", b"").decode("ascii", "ignore").lower()
    lines = start.splitlines()[:_LINES_THAT_MAY_BE_A_HEADER]
    headers = [{cell.strip(" \"'") for cell in re.split("[,;\t|]", line)} for line in lines]
    is_marked = CHECKSUM.search(start) or _LABEL_IN_OTHER_FORMATS.search(start)
    # Below the first line, the word alone may be a cell, as in a run's column `task`.
    has_labels = any("label" in names for names in headers[:1])
    return bool(is_marked) or has_labels or any(map(_is_header_of_labels, headers))


def claim(
    out: StrPath,
    inputs: Iterable[object] = (),
    *,
    force: bool,
    is_spare: Callable[[Path], bool] = lambda _: False,
    holds_labels: Callable[[Path], bool] = may_hold_labels,
) -> Path:
    """The path for an output file. Fails if it cannot be written, or if that would lose work.

    Call it before the work, and again before writing: labels may be saved there meanwhile.

    Args:
        out: The file.
        inputs: What the command reads.
        force: Replace any file that holds no labels.
        is_spare: Whether a file is the command's earlier output, and has nothing worth keeping.
        holds_labels: Whether a file may hold labels that exist nowhere else.
    """
    path = claim_file(out, inputs)
    if not path.exists() or not path.stat().st_size or is_spare(path):
        return path
    if holds_labels(path):
        raise InputError(
            f"{path} may hold a person's labels, so it is never overwritten. Choose another name, "
            "or delete the file yourself."
        )
    if not force:
        raise InputError(
            f"{path} exists, and holds something else. Choose another name, or replace it with "
            "--force."
        )
    return path


def csv_path(out: StrPath, content: str) -> Path:
    """`out`, if it names a CSV file; `content` is what goes into it, such as `The picks`."""
    path = Path(out).expanduser()
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InputError(f"{content} go into a CSV file, not {path}. Give --out FILE.csv.")
    return path


def _is_header_of_labels(names: set[str]) -> bool:
    # People rename the column of labels, so any list of rows counts, unless it is of predictions.
    lists_rows = {"row", "id"} <= names and "predicted" not in names
    return lists_rows or any(header <= names for header in _HEADERS_OF_LABELS)
