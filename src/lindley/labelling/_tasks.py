"""Picks as tasks that Label Studio or doccano imports."""

import base64
import io
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import numpy as np
import polars as pl
from numpy.typing import NDArray
from PIL import Image

from lindley.core.errors import InputError
from lindley.core.files import StrPath, atomic
from lindley.core.label_types import NUMBERS, TAGS, type_of
from lindley.datasets import Dataset, json_records, label_set
from lindley.encoders import are_pictures, pictures_of
from lindley.store import claim

OWN_ID = "row_id"
"""The field for the data's id, since both tools put a number of their own under `id`."""
TASK_FIELDS = ("rank", "row", "digest", OWN_ID)
"""What a task holds beside its `origin`, and its `text` or `image`."""

_PICTURE_SIDE = 768


def claim_tasks(
    tasks: StrPath, inputs: Iterable[object], dataset: Dataset, *, force: bool = False
) -> Path:
    """The path for the tasks. Fails now if it cannot be written, or if that would lose work."""
    path = Path(tasks).expanduser()
    if path.suffix.lower() not in (".json", ".jsonl"):
        raise InputError(
            f"Tasks go into FILE.json for Label Studio, or FILE.jsonl for doccano, not into {path}."
        )
    if not _is_for_label_studio(path) and are_pictures(dataset.items):
        raise InputError(
            "doccano imports no list of images. Give --tasks FILE.json, for Label Studio."
        )
    is_bare_array = dataset.schema.kind == "numbers" and dataset.written is None
    if is_bare_array and not are_pictures(dataset.items):
        raise InputError(f"{dataset.name} has only vectors, so a task would show nothing to label.")
    return claim(path, inputs, force=force, is_spare=_holds_bare_tasks)


def write_tasks(picks: pl.DataFrame, dataset: Dataset, path: Path) -> None:
    """Write the tasks; for Label Studio also a labelling interface, unless that file exists."""
    shown = picks.drop("rank", "row", "id", "score", "digest", "origin", "label")
    tasks = picks.with_columns(pl.col("id").alias(OWN_ID)).select(*TASK_FIELDS, "origin").to_dicts()
    if has_pictures := are_pictures(dataset.items):
        for task, picture in zip(
            tasks, pictures_of(dataset.items, picks["row"].to_numpy(), _PICTURE_SIDE), strict=True
        ):
            task["image"] = _data_uri(picture)
    else:
        for task, cells in zip(tasks, shown.iter_rows(named=True), strict=True):
            listed = "\n".join(f"{name}: {cell or ''}" for name, cell in cells.items())
            task["text"] = cells.get("text") or listed
    if _is_for_label_studio(path):
        content = json.dumps([{"data": task} for task in tasks], indent=1)
        if not interface_file(path).exists():
            _write(_interface(dataset, has_pictures=has_pictures), interface_file(path))
    else:
        content = "\n".join(json.dumps({**task, "label": []}) for task in tasks)
    _write(content, path)


def interface_file(tasks: Path) -> Path:
    """Where Label Studio's labelling interface for those tasks is."""
    return tasks.with_suffix(".xml")


def _is_for_label_studio(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def is_bare_task(record: dict[str, Any]) -> bool:
    """Whether a record is a task as it was written, without an answer."""
    fields = record["data"] if record.keys() == {"data"} else record
    if not isinstance(fields, dict):
        return False
    filled = {name for name, value in fields.items() if value != []}
    return filled - {"origin", "text", "image"} == set(TASK_FIELDS)


def _holds_bare_tasks(path: Path) -> bool:
    with suppress(InputError):
        return all(map(is_bare_task, json_records(path)))
    return False


def _interface(dataset: Dataset, *, has_pictures: bool) -> str:
    name, tag = ("image", "Image") if has_pictures else ("text", "Text")
    classes = label_set(dataset)
    if type_of(dataset) is NUMBERS:
        control = [f'<Number name="label" toName="{name}" step="any"/>']
    elif len(classes) < 2:
        control = [f'<TextArea name="label" toName="{name}" maxSubmissions="1"/>']
    else:
        choices = [f"  {_choice(each)}" for each in classes]
        several = ' choice="multiple"' if type_of(dataset) is TAGS else ""
        control = [f'<Choices name="label" toName="{name}"{several}>', *choices, "</Choices>"]
    lines = [f'<{tag} name="{name}" value="${name}"/>', *control]
    return "\n".join(["<View>", *(f"  {line}" for line in lines), "</View>"])


def _choice(name: str) -> str:
    """Label Studio replaces `$word` in a value by a task's field, but leaves an alias alone."""
    shown = name.replace("$", "\N{FULLWIDTH DOLLAR SIGN}")
    alias = "" if shown == name else f" alias={quoteattr(name)}"
    return f"<Choice value={quoteattr(shown)}{alias}/>"


def _data_uri(pixels: NDArray[np.uint8]) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "jpeg", quality=92)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _write(content: str, path: Path) -> None:
    with atomic(path) as scratch:
        scratch.write_text(content + "\n", encoding="utf-8")
