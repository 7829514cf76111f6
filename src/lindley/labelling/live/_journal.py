"""Who changed what: enough to refuse a stale action, and to undo."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from lindley.core.errors import InputError

CHECK = -1
"""Stands for the check among the positions of rows."""


class ConflictError(InputError):
    """An action was taken in view of something that has changed since."""


class Request(NamedTuple):
    """The tab that asks for an action, and its `id` for that action, which a retry repeats."""

    tab: str
    id: str


class Action(NamedTuple):
    """Something that was done.

    Attributes:
        id: That of its request. It is also the version of all that the action changed.
        description: For the person, such as `label “card” of row 7`.
        versions: The earlier version of each row that it changed, or of `CHECK`.
        revert: Takes it back.
    """

    id: str
    description: str
    versions: dict[int, str]
    revert: Callable[[], object]

    @property
    def position(self) -> int | None:
        """The row that it changed, if it changed just one."""
        first, *others = self.versions
        return None if others or first == CHECK else first


class Journal:
    """Each tab undoes its own actions, so that it never takes back what another has confirmed."""

    def __init__(self) -> None:
        self._versions: dict[int, str] = {}
        self._actions: dict[str, list[Action]] = defaultdict(list)

    def version(self, key: int) -> str:
        """That of a row or of `CHECK`; empty while no action has changed it."""
        return self._versions.get(key, "")

    def last(self, tab: str) -> Action | None:
        """What the tab would undo."""
        return next(reversed(self._actions[tab]), None)

    def record(
        self, request: Request, description: str, keys: Iterable[int], revert: Callable[[], object]
    ) -> None:
        """Note an action that has succeeded."""
        versions = {key: self.version(key) for key in keys}
        self._actions[request.tab].append(Action(request.id, description, versions, revert))
        self._versions |= dict.fromkeys(versions, request.id)

    def undo(self, tab: str, seen: str) -> None:
        """Revert the tab's last action, if that is the one `seen`, and nobody has built on it."""
        if (action := self.last(tab)) is None or action.id != seen:
            raise ConflictError("That is no longer your last action, so nothing was undone.")
        if any(self.version(key) != action.id for key in action.versions):
            self._actions[tab].pop()
            raise ConflictError(
                f"The {action.description} was changed since, in another tab, so it is not undone."
            )
        action.revert()
        self._versions |= self._actions[tab].pop().versions
