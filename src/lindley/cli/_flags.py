"""A command's flags and defaults, read from the signature of the library's function of its name."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

import lindley
from lindley.core.errors import InputError
from lindley.core.options import DATA_OPTIONS, OPTIONS, Option, Panel, keywords_of

OUT_FOLDER = Option("The folder for the results.", "DIR", Path)
OUT_PICKS = Option("The file for the picks.", "FILE.csv", Path)
DESCRIPTIONS = Option(
    "For --names: a table with `label` and `description`.", "FILE", panel="Learner"
)
REGRESSION_AGENT = replace(OPTIONS["agent"], in_shell="Or linear.")

# The shell would let the last of a repeated flag win, and so drop the others silently.
_GATHERED = ("label", "test", "text")
_SHARED = OPTIONS | DATA_OPTIONS
_SHARED |= {name: replace(_SHARED[name], type=list[str]) for name in _GATHERED}
_PANEL_ORDER = (None, *get_args(Panel))
# An option takes one word, so `--labels round*.csv` leaves the other files as arguments.
_MORE_LABELS = inspect.Parameter(
    "more_labels",
    inspect.Parameter.KEYWORD_ONLY,
    default=None,
    annotation=Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="LABELS")],
)


@dataclass(frozen=True)
class Command:
    """A command that has a function of the same name in `lindley`.

    Attributes:
        run: Called with every flag as a keyword. It calls that function, and shows the result.
        own: The options that are not shared, or that differ here; None for a shared one it lacks.
    """

    run: Callable[..., None]
    own: Mapping[str, Option | None]

    def callback(self, *, with_flags: bool) -> Callable[..., None]:
        """The function for typer. Its flags import the library, which a list of commands spares."""

        def callback(**flags: Any) -> None:
            self.run(**self._keywords(flags))

        parameters = self._parameters() if with_flags else []
        callback.__name__, callback.__doc__ = self.run.__name__, self.run.__doc__
        callback.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        callback.__annotations__ = {each.name: each.annotation for each in parameters}
        return callback

    def _parameters(self) -> list[inspect.Parameter]:
        keywords = keywords_of(getattr(lindley, self.run.__name__))
        if "out" in keywords:  # A function need write nothing, but a command must.
            keywords["out"] = keywords["out"].replace(default=inspect.Parameter.empty)
        for name, parameter in inspect.signature(self.run).parameters.items():
            if parameter.default is not parameter.empty:
                keywords[name] = parameter.replace(kind=parameter.KEYWORD_ONLY)
        known = {**_SHARED, **self.own}
        options = {name: each for name in keywords if (each := known.get(name)) and each.type}
        names = sorted(options, key=lambda name: _place(keywords[name], options[name]))
        parameters = [_for_typer(keywords[name], options[name]) for name in names]
        takes_label_files = "labels" in options and options["labels"].type == list[Path]
        return [*parameters, _MORE_LABELS] if takes_label_files else parameters

    def _keywords(self, flags: dict[str, Any]) -> dict[str, Any]:
        if "more_labels" in flags:
            flags["labels"] = _label_files(flags["labels"] or [], flags.pop("more_labels") or [])
        for name in _GATHERED:
            if flags.get(name) and name not in self.own:
                flags[name] = _one_value(name, flags[name])
        return flags


def command(**own: Option | None) -> Callable[[Callable[..., None]], Command]:
    """Make a function a `Command`, with these options beside the shared ones."""
    return lambda run: Command(run, own)


def repeatable(name: str) -> Option:
    """The shared option `name`, for a command that compares several of its values."""
    option = _SHARED[name]
    return replace(option, type=list[str], in_shell=f"{option.in_shell} Repeat to compare.".strip())


def parse_sizes(text: str | None, *words: str) -> list[Any] | None:
    """The whole numbers of `--sizes`, and any of `words` among them."""
    if text is None:
        return None
    try:
        return [part.strip() if part.strip() in words else int(part) for part in text.split(",")]
    except ValueError:
        example = ",".join(["100", "1000", *words])
        raise InputError(
            f"--sizes is {text!r}; give whole numbers with commas, such as {example}."
        ) from None


def _place(keyword: inspect.Parameter, option: Option) -> tuple[int, bool]:
    """Flags are shown by panel, and in a panel the required ones come first."""
    return _PANEL_ORDER.index(option.panel), keyword.default is not keyword.empty


def _for_typer(keyword: inspect.Parameter, option: Option) -> inspect.Parameter:
    text = f"{option.help} {option.in_shell}".strip()
    if keyword.kind is keyword.KEYWORD_ONLY:
        flag = f"--{keyword.name.replace('_', '-')}"
        flag += f"/--no-{keyword.name}" * option.has_opposite
        form = typer.Option(flag, metavar=option.metavar, help=text, rich_help_panel=option.panel)
    else:
        form = typer.Argument(metavar=option.metavar, help=text)
    parsed = option.type | None if keyword.default is None else option.type
    return keyword.replace(kind=keyword.KEYWORD_ONLY, annotation=Annotated[parsed, form])


def _label_files(files: list[Path], more: list[Path]) -> list[Path]:
    if more and len(files) != 1:
        raise typer.BadParameter(
            f"{more[0]} belongs to no option. List all files of labels after one --labels."
        )
    return [*files, *more]


def _one_value(name: str, values: list[str]) -> str:
    if name == "text":  # A pair may come in two flags.
        return ",".join(values)
    if len(set(values)) > 1:
        raise InputError(f"--{name} was given more than once, which only probe takes. Give one.")
    return values[0]
