"""The flags that say how to read DATA, added to each command that takes it."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from lindley.core.errors import InputError

_FLAGS = {
    "task": (
        "TASK",
        "For a treebank: upos (the default), xpos, deprel or feats:NAME. For one word a line: "
        "tag:N, if the tags are in column N.",
    ),
    "label": ("COLUMN", "The table's column of labels. Only probe takes several."),
    "label_type": (
        "class|number",
        "What the labels are. Default: numbers if mostly distinct fractions.",
    ),
    "text": ("COLUMN", "The table's column of texts. Two, as A,B, are a pair to compare."),
    "span": ("START,END", "Columns of character offsets: the part of each text to represent."),
    "id": ("COLUMN", "The table's column of ids."),
    "group": ("COLUMN", "A column that is equal for rows that are not independent."),
    "annotator": (
        "COLUMN",
        "The column, in DATA or in --labels, that says who gave each label. Labels are then votes.",
    ),
    "split": ("COLUMN", "A column that says train, dev or test."),
    "ignore": ("COLUMNS", "Columns that are not features, separated by commas."),
    "types": (
        "COLUMN=TYPE,...",
        "What columns hold: number, category, date (or dmy, mdy), text or vector. A column named "
        "here is used even beside a text.",
    ),
    "decimal": ("MARK", "The decimal mark, . or , where the numbers do not show it."),
    "sheet": ("NAME", "The sheet of a workbook. Default: the largest."),
    "no_header": (None, "The first row is data, and the columns are named 1, 2 and so on."),
    "test": ("FILE", "Test data, in the same form as DATA. Only probe takes several."),
}
_REPEATABLE = ("label", "test")


def data_flag(name: str) -> Any:
    """The option `--name`, for an `Annotated` parameter."""
    metavar, text = _FLAGS[name]
    return typer.Option(
        f"--{name.replace('_', '-')}", metavar=metavar, help=text, rich_help_panel="Data"
    )


def with_data_options(
    command: Callable[..., None], without: str | None = None
) -> Callable[..., None]:
    """Show typer the flags that `command` takes as `**data_options`.

    A flag that `probe` takes several times is refused if repeated, unless `command` declares it.
    """
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[_type_of(name), data_flag(name)],
        )
        for name in _FLAGS
        if name not in (*signature.parameters, without)
    ]

    @wraps(command)
    def checked(**flags: Any) -> None:
        once = [name for name in _REPEATABLE if name not in (*signature.parameters, without)]
        flags["text"] = ",".join(flags["text"] or ()) or None  # A pair may come in two flags.
        command(**flags | {name: _only(name, flags[name]) for name in once})

    checked.__signature__ = signature.replace(parameters=[*own, *shared])  # type: ignore[attr-defined]
    checked.__annotations__ = {each.name: each.annotation for each in [*own, *shared]}
    return checked


def with_options_for_new_rows(command: Callable[..., None]) -> Callable[..., None]:
    """`with_data_options`, for data from which nothing is learnt."""
    return with_data_options(command, without="test")


def _type_of(name: str) -> Any:
    if name in (*_REPEATABLE, "text"):
        return list[str] | None
    return str | None if _FLAGS[name][0] else bool | None


def _only(name: str, values: list[str] | None) -> str | None:
    if len(set(values or ())) > 1:
        raise InputError(f"--{name} was given more than once, which only probe takes. Give one.")
    return values[0] if values else None
