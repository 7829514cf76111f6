"""A request's arguments, from its query or its JSON body."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from lindley.core.errors import InputError
from lindley.labelling.live import Request

_REQUIRED: Any = object()


@dataclass(frozen=True)
class Arguments:
    """Each method refuses a value that is missing, or of another kind."""

    values: Mapping[str, Any]

    @classmethod
    def of_json(cls, body: bytes) -> Self:
        """The arguments in a JSON object."""
        try:
            values = dict(json.loads(body))
            json.dumps(values, ensure_ascii=False).encode()  # JSON allows half a character.
        except (ValueError, TypeError, RecursionError):
            raise InputError("The request is not a JSON object of valid text.") from None
        return cls(values)

    def get(self, name: str, kind: Any, default: Any = _REQUIRED) -> Any:
        """A value of that type."""
        if not isinstance(value := self.values.get(name, default), kind):
            raise InputError(f"The request lacks `{name}`, or has a value of the wrong type.")
        return value

    @property
    def request(self) -> Request:
        """Who asks for an action. One without an id is never taken for a retry."""
        return Request(self.get("tab", str, ""), self.get("id", str, uuid.uuid4().hex))

    @property
    def version(self) -> str:
        """That of the row or the check which the person saw; by default, one that is untouched."""
        return str(self.get("version", str, ""))

    def count(self, name: str, default: int = _REQUIRED) -> int:
        """A whole number from 0 up."""
        text = str(self.get(name, int | str, default))
        if not (text.isdecimal() and len(text) < 16):
            raise InputError(f"`{name}` must be a whole number from 0 up.")
        return int(text)

    def share(self, name: str, default: float = _REQUIRED) -> float:
        """A number between 0 and 1."""
        try:
            if 0 < (share := float(self.get(name, float | str, default))) < 1:
                return share
        except ValueError:
            pass
        raise InputError(f"`{name}` must lie between 0% and 100%.")
