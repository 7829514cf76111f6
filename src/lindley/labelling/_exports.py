"""The exports of Label Studio, doccano and Prodigy, as tables of labels.

The formats are those of `label_studio_sdk.converter` 2.1 and of doccano 1.8's `data_export`.
"""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.label_types import TAGS, type_of
from lindley.core.limits import require_unpackable
from lindley.datasets import (
    RESERVED_COLUMNS,
    Dataset,
    annotations_of,
    answer_in,
    are_annotated_tasks,
    are_verdicts,
    folded,
    json_records,
    label_set,
    read_table,
)
from lindley.labelling._spelling import loosely
from lindley.labelling._tasks import OWN_ID, TASK_FIELDS, is_bare_task

ANNOTATOR = "\0annotator"
"""The column that names the annotator, where an export does. No file has a column of this name."""

_BOOKKEEPING = (
    *("annotator", "annotation_id", "created_at", "updated_at"),
    *("lead_time", "agreement", "history"),
)


def read_export(source: Any, origin: str, dataset: Dataset) -> pl.DataFrame:
    """The table in `source`. An export of either tool is given the form of filled-in picks."""
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else Path()
    suffix = path.suffix.lower() if path.is_file() else ""
    if suffix == ".zip":
        return _doccano_archive(path, dataset)
    records = json_records(path) if suffix in (".json", ".jsonl") else []
    if are_annotated_tasks(records):
        return _label_studio_tasks(records, origin, dataset)
    if records and all(each.keys() == {"data"} or is_bare_task(each) for each in records):
        raise InputError(f"{origin} holds tasks without answers. Give the tool's export.")
    is_minimal = any("annotation_id" in each for each in records)
    table = _frame(records) if is_minimal else read_table(source)
    if {"annotation_id", "annotator"} <= set(table.columns):
        # The task's number takes the place of the data's id, except in a CSV file.
        table = table.drop("id", strict=False) if is_minimal else table
        return _answered(table, _answer_fields(table, dataset), origin, dataset)
    is_doccano = {"Comments", "label", "text"} <= set(table.columns) and "row" not in table.columns
    is_prodigy = are_verdicts(records) and not {"row", "id"} & set(table.columns)
    is_export = is_doccano or is_prodigy or _is_of_tasks(table)
    return _identified(table, dataset) if is_export else table


def _is_of_tasks(table: pl.DataFrame) -> bool:
    return set(TASK_FIELDS) <= set(table.columns)


def _answer_fields(table: pl.DataFrame, dataset: Dataset) -> list[str]:
    """The columns of a flat export that may hold answers: new ones, or named like the labels."""
    uploaded = {*TASK_FIELDS, "id", "origin", "text", "image"}
    if not _is_of_tasks(table):  # The user uploaded picks, or the data themselves.
        uploaded |= {*RESERVED_COLUMNS, *map(folded, dataset.schema.header or ())}
        uploaded -= {"label", folded(dataset.task)}
    return [
        name
        for name in table.columns
        if folded(name) not in {*uploaded, *_BOOKKEEPING}
        and not name.startswith(("data_", "_data_"))  # Both prefixes mark the data's columns.
    ]


def _label_studio_tasks(tasks: list[dict[str, Any]], origin: str, dataset: Dataset) -> pl.DataFrame:
    """A line for each annotation, oldest first; a blank one for a task that was skipped."""
    lines, fields = [], {}
    for task in tasks:
        if not (annotations := annotations_of(task)):
            lines.append({**task["data"], "annotator": None, "annotation_id": None})
        for number, (who, given) in enumerate(annotations):
            # The prefix keeps an answer apart from a field of the data that has the same name.
            answers = {f"\0{control}": answer for control, answer in given.items()}
            lines.append({**task["data"], **answers, "annotator": who, "annotation_id": number})
            fields.update(answers)
    return _answered(_frame(lines), list(fields), origin, dataset)


def _answered(
    table: pl.DataFrame, fields: list[str], origin: str, dataset: Dataset
) -> pl.DataFrame:
    """`table` with the answers of one of the `fields` in `label`."""
    if "created_at" in table.columns:
        table = table.sort("created_at", maintain_order=True)
    answers = {
        each.strip("\0"): pl.Series("label", map(_answer, table[each]), pl.String)
        for each in fields
    }
    answers = {name: column for name, column in answers.items() if column.count()}
    label = answers[_answer_field(answers, origin, dataset)] if answers else pl.lit(None, pl.String)
    if type_of(dataset) is TAGS:  # An annotation without a choice says that no tag applies.
        label = pl.coalesce(label, pl.when(table["annotation_id"].is_not_null()).then(pl.lit("[]")))
    rest = table.drop(*fields, "annotator", "source", dataset.task, "label", strict=False)
    labelled = rest.with_columns(label.alias("label"), table["annotator"].alias(ANNOTATOR))
    return _identified(labelled, dataset)


def _answer_field(answers: Mapping[str, pl.Series], origin: str, dataset: Dataset) -> str:
    """The field that holds most of the known classes; or else the one named like the labels."""
    classes = set(map(loosely, [*dataset.classes, *label_set(dataset)]))
    names, parts = {"label", folded(dataset.task)}, type_of(dataset).parts

    def merit(name: str) -> tuple[bool, bool, int]:
        cells = answers[name].drop_nulls()
        n_known = sum(not classes.isdisjoint(map(loosely, parts(cell))) for cell in cells)
        # The labels' name speaks for a field only while it holds no known class. Otherwise it is
        # likely to be the data's own labels, which a flat export returns beside the answers.
        return 2 * n_known > len(cells), (folded(name) in names) == (not n_known), len(cells)

    best, *others = sorted(answers, key=merit, reverse=True)
    if others and merit(others[0]) == merit(best):
        raise InputError(
            f"{origin} has the fields {best!r} and {others[0]!r}, and either may hold the labels. "
            "Export it as CSV, and delete the other column."
        )
    if others:
        notify(f"The labels of {origin} are taken from {best!r}, and not from {others[0]!r}.")
    return best


def _answer(cell: str | None) -> str | None:
    """A flat export holds a control's value as JSON, unless it is a single choice."""
    value: Any = None
    with suppress(TypeError, ValueError, RecursionError):
        value = json.loads(cell or "")
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return answer_in(value) if isinstance(value, dict) else cell


def _doccano_archive(path: Path, dataset: Dataset) -> pl.DataFrame:
    """The archive has a file for each annotator, or one named `all` for a shared project."""
    tables = [
        _identified(table, dataset).with_columns(pl.lit(name).alias(ANNOTATOR))
        for name, table in _members(path)
    ]
    if not tables:
        raise InputError(f"{path} holds no table. Give an export of doccano, or unpack it.")
    return pl.concat(tables, how="diagonal")


def _members(path: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            require_unpackable(
                sum(each.file_size for each in archive.infolist()), path, "Unpack it."
            )
            for member in sorted(archive.infolist(), key=lambda each: each.filename):
                name = Path(member.filename)
                is_table = name.suffix in (".csv", ".json", ".jsonl") and name.name[0] != "."
                # A member who has confirmed no example gets a file with an empty list, or less.
                if is_table and member.file_size > len("[]"):
                    yield name.stem, read_table(archive.extract(member, folder))
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is no whole zip file ({error}). Export it again.") from error


def _identified(table: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    """`table` with the data's id under `id`, where both tools put a number of their own.

    A line with neither row nor id is found by its content.
    """
    is_of_doccano = {"Comments", "label"} <= set(table.columns)
    if is_of_doccano and type_of(dataset) is TAGS and (n := table["label"].eq("[]").sum()):
        notify(
            f"{n:,} row(s) of doccano's export count as having no tag. doccano writes rows that "
            "nobody has labelled in the same way, unless you export only the approved ones."
        )
    own = OWN_ID if _is_of_tasks(table) else dataset.schema.id
    ids = table[own] if own is not None and own in table.columns else pl.lit(None, pl.String)
    rows = table["row"] if "row" in table.columns else pl.lit(None, pl.String)
    table = table.with_columns(row=rows, id=ids)
    if dataset.schema.kind != "texts" or "text" in table.columns:
        return table
    names = {folded(field.name) for field in dataset.schema.fields}
    return table.rename({name: "text" for name in table.columns if folded(name) in names})


def _frame(records: list[dict[str, Any]]) -> pl.DataFrame:
    names = dict.fromkeys(key for each in records for key in each if key != "image")
    cells = {name: [_text(each.get(name)) for each in records] for name in names}
    return read_table(pl.DataFrame(cells, dict.fromkeys(names, pl.String)))


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)
