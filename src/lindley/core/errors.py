"""Errors and notices. A message says what came, what was expected and what to do."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec

_NAMES_LISTED = 20
_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())


class LindleyError(Exception):
    """Any failure that Lindley can explain; the command line exits with 2 on it."""


class InputError(LindleyError, ValueError):
    """The data or a setting cannot be used as given."""


class MissingExtraError(LindleyError, ImportError):
    """An optional dependency is needed and not installed."""


class LindleyWarning(UserWarning):
    """Something that the reader of a result should know."""


def notify(message: str) -> None:
    """Warn the user, once in a run; a run in progress also keeps the message with its results."""
    lacking = [notices for notices in _collectors.get() if message not in notices]
    is_repeat = len(lacking) < len(_collectors.get())
    for notices in lacking:
        notices.append(message)
    if not is_repeat:
        warnings.warn(message, LindleyWarning, stacklevel=2)


@contextmanager
def collect_notices() -> Iterator[list[str]]:
    """Keep each distinct notice raised inside the block, whatever the warning filters say."""
    notices: list[str] = []
    token = _collectors.set((*_collectors.get(), notices))
    try:
        yield notices
    finally:
        _collectors.reset(token)


@contextmanager
def muted_notices() -> Iterator[None]:
    """Neither show nor keep the notices raised inside the block."""
    token = _collectors.set(())
    try:
        with warnings.catch_warnings(action="ignore", category=LindleyWarning):
            yield
    finally:
        _collectors.reset(token)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    choices = list(known)
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(choices[:_NAMES_LISTED]) + (", ..." if len(choices) > _NAMES_LISTED else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed}.")


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Fail with the install command unless every one of `modules` can be imported."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise MissingExtraError(
            f"{purpose} needs {' and '.join(missing)}. "
            f'In a clone of Lindley, run: pip install ".[{extra}]"'
        )
