"""The program: its commands, and how failures and notices reach the user."""

import io
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, NoReturn

import typer

from lindley.cli._display import show_problem
from lindley.cli._help import Command
from lindley.cli.commands import (
    audit,
    cache,
    certify,
    check,
    coreset,
    demo,
    embed,
    fit,
    forecast,
    info,
    label,
    predict,
    probe,
    report,
    score,
    select,
    simulate,
)
from lindley.core.errors import LindleyError
from lindley.core.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "Start here": [demo.demo],
    "Compare representations": [probe.probe, embed.embed, report.report],
    "Label data": [label.label, select.select, forecast.forecast],
    "Check and use labels": [audit.audit, fit.fit, predict.predict, certify.certify],
    "Choose examples": [coreset.coreset, score.score, simulate.simulate],
    "Exact information": [info.info, check.check],
    "Housekeeping": [cache.cache],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(cls=Command, rich_help_panel=_panel)(_command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"lindley {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the release."),
    ] = False,
) -> None:
    """What a representation or an example is worth, in bits, to a learner with few labels."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit: with 2 and a message if the input is bad."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe may have an encoding that lacks some of the user's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: show_problem("Warning", str(message))
        try:
            app(arguments, prog_name="lindley")
        except LindleyError as error:
            _fail(str(error))
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        except MemoryError as error:
            _fail(f"The run needs more memory than there is. {error}")


def _fail(message: str) -> NoReturn:
    show_problem("Error", message)
    sys.exit(2)
