"""The command line: parse, call one library function, display."""

from lindley.cli._app import main

__all__ = ["main"]
