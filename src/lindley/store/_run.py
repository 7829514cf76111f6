"""The saved results of a run: all that is needed to draw its report again."""

import json
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.errors import InputError
from lindley.core.files import StrPath, atomic, explain_full_disk, refuse_input
from lindley.core.formulas import restore_text
from lindley.store._csv import write_csv

FORMAT_VERSION = 1

_RESULTS = "results.json"
_DRAFT = ".partial-run"
_ARRAYS = "details/arrays.npz"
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
        command: `probe` or `simulate`.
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
    folder.mkdir(parents=True, exist_ok=True)
    for file in [_table_path(folder, "curves"), *folder.glob("details/*")]:
        refuse_input(file, inputs)
    if not force:
        _refuse_other_study(folder, _identity(command, settings, data_digest, provenance or {}))
    return folder


def _refuse_other_study(folder: Path, identity: Mapping[str, Any]) -> None:
    remedy = "Choose another folder, or replace them with --force."
    if not (folder / _RESULTS).exists():
        if _table_path(folder, "curves").exists() and not (folder / _DRAFT).exists():
            raise InputError(f"{folder} holds curves whose study is unknown. {remedy}")
        return
    try:
        saved = json.loads((folder / _RESULTS).read_text(encoding="utf-8"))
        before = _identity(
            saved["command"], saved["settings"], saved["data"]["digest"], saved["provenance"]
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        before = {}
    now = json.loads(json.dumps(identity))
    if changed := [name for name in now if before.get(name) != now[name]]:
        raise InputError(
            f"{folder} holds the results of another study (it differs in: {', '.join(changed)}). "
            + remedy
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


def write_run(run: Run, folder: Path) -> None:
    """Write `curves.csv`, `details/` and `results.json`, which never lies beside another's files.

    Earlier results stay whole until all of these are written.
    """
    draft = folder / _DRAFT
    with explain_full_disk(folder):
        shutil.rmtree(draft, ignore_errors=True)
        _write_contents(run, draft)
        for earlier in [folder / _RESULTS, *_saved_details(folder)]:
            earlier.unlink(missing_ok=True)
        for file in [*draft.rglob("*.csv"), draft / _ARRAYS, draft / _RESULTS]:
            target = folder / file.relative_to(draft)
            target.parent.mkdir(exist_ok=True)
            file.replace(target)
    shutil.rmtree(draft)


def _saved_details(folder: Path) -> list[Path]:
    """The tables of the run that lies in `folder`, and not the user's own files beside them."""
    try:
        names = json.loads((folder / _RESULTS).read_text(encoding="utf-8"))["tables"]
        return [file for file in folder.glob("details/*.csv") if file.stem in names]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _write_contents(run: Run, folder: Path) -> None:
    for name, table in run.tables.items():
        write_csv(table, _table_path(folder, name))
    with atomic(folder / _ARRAYS) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, **run.arrays)
    results = {
        "format_version": FORMAT_VERSION,
        "command": run.command,
        "settings": run.settings,
        "data": run.data,
        "provenance": run.provenance,
        "summary": run.summary,
        "warnings": run.warnings,
        "tables": {name: _describe_columns(table) for name, table in run.tables.items()},
    }
    with atomic(folder / _RESULTS) as scratch:
        text = json.dumps(results, indent=2, ensure_ascii=False, allow_nan=False)
        scratch.write_text(text + "\n", encoding="utf-8")


def read_run(folder: Path) -> Run:
    """The run that `write_run` left in `folder`."""
    if not (folder / _RESULTS).is_file():
        raise InputError(
            f"{folder} has no {_RESULTS}; give a folder that `probe` or `simulate` wrote."
        )
    try:
        results = json.loads((folder / _RESULTS).read_text(encoding="utf-8"))
        if results["format_version"] <= FORMAT_VERSION:
            return _read_contents(folder, results)
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        zipfile.BadZipFile,
        pl.exceptions.PolarsError,
    ) as error:
        raise InputError(
            f"The results in {folder} are damaged ({error}). Run their command again."
        ) from error
    raise InputError(
        f"The results in {folder} have format {results['format_version']}, and this release "
        f"reads up to {FORMAT_VERSION}. Upgrade Lindley."
    )


def _read_contents(folder: Path, results: Mapping[str, Any]) -> Run:
    tables = {}
    for name, columns in results["tables"].items():
        types = {column: _COLUMN_TYPES[kind] for column, kind in columns.items()}
        table = pl.read_csv(_table_path(folder, name).read_bytes(), schema_overrides=types)
        tables[name] = restore_text(table.select(*(table[column] for column in types)))
    with np.load(folder / _ARRAYS, allow_pickle=False) as stored:
        arrays = dict(stored)
    parts = ("command", "settings", "data", "provenance", "summary", "warnings")
    return Run(**{part: results[part] for part in parts}, tables=tables, arrays=arrays)


def _table_path(folder: Path, name: str) -> Path:
    return folder / "curves.csv" if name == "curves" else folder / "details" / f"{name}.csv"


def _describe_columns(table: pl.DataFrame) -> dict[str, str]:
    def kind(dtype: pl.DataType) -> str:
        if dtype.is_numeric():
            return "integer" if dtype.is_integer() else "number"
        return "boolean" if dtype == pl.Boolean else "text"

    return {column: kind(dtype) for column, dtype in table.schema.items()}
