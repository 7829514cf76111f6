"""The saved results of a run: all that is needed to draw its report again."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.errors import InputError
from lindley.core.files import (
    StrPath,
    claim_file,
    explain_full_disk,
    refuse_input,
    require_writable_folder,
)
from lindley.core.formulas import restore_text
from lindley.store._csv import csv_text
from lindley.store._folder import replace_files, whole_file
from lindley.store._overwriting import claim

FORMAT_VERSION = 2
PARTS = "parts"
"""The key in `Run.data` that format 2 added. A run without it is written in format 1."""

_RESULTS, _CURVES, _ARRAYS = "results.json", "curves.csv", "details/arrays.npz"
_IN_RESULTS = ("command", "settings", "data", "provenance", "summary", "warnings")
_REPORT = ("report.html", "table.tex", "curves.png", "curves.pdf")
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    zipfile.BadZipFile,
    zlib.error,
    pl.exceptions.PolarsError,
)
_COLUMN_TYPES: dict[str, type[pl.DataType]] = {
    "text": pl.String,
    "integer": pl.Int64,
    "number": pl.Float64,
    "boolean": pl.Boolean,
}


@dataclass(frozen=True, eq=False)
class Run:
    """One run of a command.

    Attributes:
        command: `probe`, `simulate` or `forecast`.
        settings: What was asked for, the unit included.
        data: The data's name, task, classes, sizes and digest.
        provenance: Library versions, model revisions and fitted label-free steps.
        summary: The headline results.
        warnings: The notices that the run raised.
        tables: `curves`, and whatever else the report needs.
        arrays: Pointwise losses, thumbnails and the like.
    """

    command: str
    settings: Mapping[str, Any]
    data: Mapping[str, Any]
    provenance: Mapping[str, Any]
    summary: Mapping[str, Any]
    warnings: Sequence[str]
    tables: Mapping[str, pl.DataFrame]
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)


def claim_folder(
    out: StrPath,
    command: str,
    settings: Mapping[str, Any],
    data_digest: str,
    provenance: Mapping[str, Any] | None = None,
    *,
    force: bool,
    inputs: Sequence[object] = (),
) -> Path:
    """Make the folder `out` before the work starts, unless it holds another study's results.

    The provenance tells apart representations and agents that go by the same names. Not even
    `force` allows a file of a run to replace one of `inputs`.
    """
    folder = Path(out).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; results need a folder.")
    require_writable_folder(folder)
    for name in (_RESULTS, _CURVES, *_REPORT, *_saved_details(folder)):
        claim_file(folder / name, inputs)
    _claim_tables(folder, ["curves"])
    for file in folder.glob("details/*"):
        refuse_input(file, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    if force or not any(whole_file(folder, name).exists() for name in (_RESULTS, _CURVES)):
        return folder
    study = "a study that is unknown"
    with suppress(*_DAMAGE):
        saved = _read_results(folder)
        before = _identity(
            saved["command"], saved["settings"], saved["data"]["digest"], saved["provenance"]
        )
        now = json.loads(json.dumps(_identity(command, settings, data_digest, provenance or {})))
        if not (changed := [name for name in now if before.get(name) != now[name]]):
            return folder
        study = f"another study (it differs in: {', '.join(changed)})"
    raise InputError(
        f"{folder} holds the results of {study}. Choose another folder, or replace them with "
        "--force."
    )


def _identity(
    command: str, settings: Mapping[str, Any], data_digest: str, provenance: Mapping[str, Any]
) -> dict[str, Any]:
    """What makes a study the same one. The releases of libraries do not."""
    identity = {"command": command, "data": data_digest, **settings}
    for kind in ("representation", "agent"):
        for name, described in provenance.get(f"{kind}s", {}).items():
            identity[f"the {kind} called {name}"] = described
    return identity


def write_run(run: Run, folder: Path, report: Mapping[str, bytes | None] | None = None) -> None:
    """Write `curves.csv`, `details/`, `results.json` and the files of `report`, all or none."""
    arrays = io.BytesIO()
    with explain_full_disk(folder):
        np.savez_compressed(arrays, allow_pickle=False, **run.arrays)
    results = {
        "format_version": FORMAT_VERSION if PARTS in run.data else 1,
        **{name: getattr(run, name) for name in _IN_RESULTS},
        "tables": {name: _describe_columns(table) for name, table in run.tables.items()},
        "rows": {name: len(table) for name, table in run.tables.items()},
    }
    text = json.dumps(results, indent=2, ensure_ascii=False, allow_nan=False)
    contents = {
        **dict.fromkeys(_saved_details(folder)),
        **{_table_name(name): csv_text(table).encode() for name, table in run.tables.items()},
        _ARRAYS: arrays.getvalue(),
        **(report or {}),
        _RESULTS: f"{text}\n".encode(),
    }
    _claim_tables(folder, run.tables)
    replace_files(folder, contents)


def _claim_tables(folder: Path, tables: Iterable[str]) -> None:
    """Refuse to replace a person's labels. A run's own tables may look like those, and can go."""

    def is_of_the_saved_run(path: Path) -> bool:
        with suppress(*_DAMAGE):
            saved = list(_read_results(folder)["tables"][path.stem])
            return pl.read_csv(path, n_rows=0).columns == saved
        return False

    for table in tables:
        claim(folder / _table_name(table), force=True, is_spare=is_of_the_saved_run)


def _saved_details(folder: Path) -> list[str]:
    """The tables of the run that lies in `folder`, and not the user's own files beside them."""
    try:
        return [_table_name(name) for name in _read_results(folder)["tables"]]
    except _DAMAGE:
        return []


def read_run(folder: Path) -> Run:
    """The run that `write_run` left in `folder`."""
    if not whole_file(folder, _RESULTS).is_file():
        raise InputError(
            f"{folder} has no {_RESULTS}; give a folder that probe, simulate or forecast wrote."
        )
    with _naming_damage(folder / _RESULTS):
        results = _read_results(folder)
        if results["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"The results in {folder} have format {results['format_version']}, and this "
                f"release reads up to {FORMAT_VERSION}. Upgrade Lindley."
            )
        parts = {name: results[name] for name in _IN_RESULTS}
        n_rows = results.get("rows", {})  # Runs of format 1 may lack these counts.
        tables = {
            name: _read_table(folder, _table_name(name), columns, n_rows.get(name))
            for name, columns in results["tables"].items()
        }
    with _naming_damage(folder / _ARRAYS), whole_file(folder, _ARRAYS).open("rb") as file:
        return Run(**parts, tables=tables, arrays=dict(np.load(file, allow_pickle=False)))


def _read_results(folder: Path) -> Any:
    return json.loads(whole_file(folder, _RESULTS).read_bytes())


def _read_table(
    folder: Path, name: str, columns: Mapping[str, str], n_rows: int | None
) -> pl.DataFrame:
    types = {column: _COLUMN_TYPES[kind] for column, kind in columns.items()}
    with _naming_damage(folder / name):
        content = whole_file(folder, name).read_bytes()
        if not content.endswith(b"\n"):
            raise ValueError("its last line is cut short")
        table = pl.read_csv(content, schema_overrides=types)
        if n_rows not in (None, len(table)):
            raise ValueError(f"it has {len(table):,} rows, and was written with {n_rows:,}")
        return restore_text(table.select(*(table[column] for column in types)))


@contextmanager
def _naming_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        reason = f"it lacks {reason}" if isinstance(error, KeyError) else reason
        raise InputError(f"{file} is damaged ({reason}). Run its command again.") from error


def _table_name(table: str) -> str:
    if not table.isidentifier():  # Names come from `results.json`, and lead to files being removed.
        raise ValueError(f"{table!r} is no name of a table")
    return _CURVES if table == "curves" else f"details/{table}.csv"


def _describe_columns(table: pl.DataFrame) -> dict[str, str]:
    def kind(dtype: pl.DataType) -> str:
        if dtype.is_numeric():
            return "integer" if dtype.is_integer() else "number"
        return "boolean" if dtype == pl.Boolean else "text"

    return {column: kind(dtype) for column, dtype in table.schema.items()}
