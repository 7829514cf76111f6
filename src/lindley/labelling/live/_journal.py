"""Who changed what: enough to refuse a stale action, to ignore a repeated one, and to undo."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from lindley.core.errors import InputError
from lindley.labelling.live._answers import Entry
from lindley.labelling.live._check import Check

CHECK = -1
"""Stands for the check among the positions of rows."""


class ConflictError(InputError):
    """An action was taken in view of something that has changed since."""


class Request(NamedTuple):
    """The tab that asks for an action, and its `id` for that action, which a retry repeats."""

    tab: str
    id: str


@dataclass(frozen=True)
class State:
    """The parts of a session that an action sets. What it lacks is left alone.

    Attributes:
        entries: For some rows, their line in the file of answers; None for no line.
        checks: The check as its one item, which is None for no check.
        retired: The classes that were renamed, and so are no longer offered.
    """

    entries: Mapping[int, Entry | None]
    checks: tuple[Check | None, ...] = ()
    retired: frozenset[str] | None = None

    @property
    def keys(self) -> list[int]:
        """The positions of its rows, and `CHECK` if it has that."""
        return [*self.entries, *[CHECK] * len(self.checks)]


@dataclass(frozen=True)
class Action:
    """Something that was done.

    Attributes:
        id: That of its request. It is also the version of all that the action changed.
        description: For the person, such as `label “card” on Row 7`.
        before: What undoing it restores.
        versions: The versions that go with that.
    """

    id: str
    description: str
    before: State
    versions: Mapping[int, str]


class Journal:
    """Each tab undoes its own actions, so that it never takes back what another has confirmed."""

    def __init__(self) -> None:
        self._versions: dict[int, str] = {}
        self._actions: dict[str, list[Action]] = defaultdict(list)
        self._served: set[Request] = set()

    def version(self, key: int) -> str:
        """That of a row or of `CHECK`; empty while no action has changed it."""
        return self._versions.get(key, "")

    def has_served(self, request: Request) -> bool:
        """Whether the request is a retry of one that succeeded."""
        return request in self._served

    def last(self, tab: str) -> Action | None:
        """What the tab would undo."""
        return self._actions[tab][-1] if self._actions[tab] else None

    def record(self, request: Request, description: str, before: State) -> None:
        """Note an action that has succeeded."""
        versions = {key: self.version(key) for key in before.keys}
        self._actions[request.tab].append(Action(request.id, description, before, versions))
        self._note(request, dict.fromkeys(before.keys, request.id).items())

    def to_undo(self, tab: str, seen: str) -> Action:
        """The tab's last action, if that is the one `seen`, and nobody has built on it."""
        if (action := self.last(tab)) is None or action.id != seen:
            raise ConflictError("That is no longer your last action, so nothing was undone.")
        if any(self.version(key) != action.id for key in action.versions):
            self._actions[tab].pop()
            raise ConflictError(
                f"The {action.description} was changed since, in another tab, so it is not undone."
            )
        return action

    def record_undo(self, request: Request) -> None:
        """Note that the tab's last action is undone."""
        self._note(request, self._actions[request.tab].pop().versions.items())

    def _note(self, request: Request, versions: Iterable[tuple[int, str]]) -> None:
        self._served.add(request)
        self._versions.update(versions)
