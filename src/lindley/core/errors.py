"""Errors and notices. A message says what came, what was expected and what to do."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

_NAMES_LISTED = 20


class LindleyError(Exception):
    """Any failure that Lindley can explain; the command line exits with 2 on it."""


class InputError(LindleyError, ValueError):
    """The data or a setting cannot be used as given."""


class MissingExtraError(LindleyError, ImportError):
    """An optional dependency is needed and not installed."""


class LindleyWarning(UserWarning):
    """Something that the reader of a result should know."""


def notify(message: str) -> None:
    """Warn the user; a run in progress also keeps the message with its results."""
    warnings.warn(message, LindleyWarning, stacklevel=2)


@contextmanager
def collect_notices() -> Iterator[list[str]]:
    """Keep each distinct notice raised inside the block, while still showing it once."""
    notices: list[str] = []
    with warnings.catch_warnings():
        show = warnings.showwarning

        def keep(message: Warning | str, category: type[Warning], *where: object) -> None:
            if issubclass(category, LindleyWarning):
                if str(message) in notices:
                    return
                notices.append(str(message))
            show(message, category, *where)  # type: ignore[arg-type]

        # Python shows a repeated warning only once, which would leave a second run's record empty.
        warnings.filterwarnings("always", category=LindleyWarning, append=True)
        warnings.showwarning = keep  # type: ignore[assignment]
        yield notices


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
