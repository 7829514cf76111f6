"""The program: its commands, and how failures and notices reach the user."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Container, Sequence
from typing import Annotated, NoReturn

import typer

from lindley.cli._display import show_problem
from lindley.cli._flags import Command
from lindley.cli._help import HelpPage
from lindley.cli.commands import (
    audit,
    cache,
    certify,
    check,
    coreset,
    demo,
    embed,
    estimate,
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

_PANELS: dict[str, list[Command]] = {
    "Start here": [demo.demo],
    "Compare representations": [probe.probe, embed.embed, report.report],
    "Label data": [label.label, select.select, forecast.forecast],
    "Check and use labels": [
        audit.audit,
        fit.fit,
        predict.predict,
        certify.certify,
        estimate.estimate,
    ],
    "Choose examples": [coreset.coreset, score.score, simulate.simulate],
    "Exact information": [info.info, check.check],
}


def program(invoked: Container[str] | None = None) -> typer.Typer:
    """The program. Only the `invoked` commands get their flags; by default, all do."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_own_flags)
    for panel, commands in _PANELS.items():
        for command in commands:
            callback = command.callback(
                with_flags=invoked is None or command.run.__name__ in invoked
            )
            app.command(cls=HelpPage, rich_help_panel=panel)(callback)
    app.command(rich_help_panel="Housekeeping")(cache.cache)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"lindley {__version__}")
        raise typer.Exit


def _own_flags(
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
    words = sys.argv[1:] if arguments is None else arguments
    invoked = [word for word in words if not word.startswith("-")][:1]
    app = _program_for_this_process(invoked) if arguments is None else program(invoked)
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


def _program_for_this_process(invoked: list[str]) -> typer.Typer:
    """`program`, with what it imports kept from the garbage collector.

    Modules live as long as the process, and searching them for garbage, during the imports and
    again at the exit, takes a third of a short command's time.
    """
    gc.disable()
    app = program(invoked)
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    return app


def _fail(message: str) -> NoReturn:
    show_problem("Error", message)
    sys.exit(2)
