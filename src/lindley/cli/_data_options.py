"""The flags that say how to read DATA, added to each command that takes it."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

_FLAGS = {
    "task": ("TASK", "For a treebank: upos (the default), xpos, deprel or feats:NAME."),
    "label": ("COLUMN", "The table's column of labels."),
    "label_type": (
        "class|number",
        "What the labels are. Default: numbers if mostly distinct fractions.",
    ),
    "text": ("COLUMN", "The table's column of texts."),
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
    "test": ("FILE", "Test data, in the same form as DATA."),
}


def data_flag(name: str) -> Any:
    """The option `--name`, for an `Annotated` parameter."""
    metavar, text = _FLAGS[name]
    return typer.Option(
        f"--{name.replace('_', '-')}", metavar=metavar, help=text, rich_help_panel="Data"
    )


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the flags that `command` takes as `**data_options`."""
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None if metavar else bool | None, data_flag(name)],
        )
        for name, (metavar, _) in _FLAGS.items()
    ]
    command.__signature__ = signature.replace(parameters=[*own, *shared])  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in [*own, *shared]}
    return command
