"""Plain values: frozen dataclasses of arrays, numbers and strings, which are saved without pickle.

Whatever is fitted is such a value. It holds no closure, and no reference to its data set.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from operator import is_
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

_Kind = TypeVar("_Kind", bound=type)
_Value = TypeVar("_Value")

_KINDS: dict[str, type] = {}
_NAMES: dict[type, str] = {}


class NotPlainError(TypeError):
    """Something other than a plain value was met; it is the error's only argument."""


class UnknownKindError(LookupError):
    """No class is marked as plain under a name, which is the error's only argument."""


def plain(name: str) -> Callable[[_Kind], _Kind]:
    """Mark a frozen dataclass as a plain value.

    Users' model files hold `name` and the names of the fields. So the class may move or be renamed,
    but those names must stay, and a new field needs a default. A field may hold None, numbers,
    strings, arrays, other plain values, and tuples or string-keyed mappings of those.
    """

    def register(kind: _Kind) -> _Kind:
        _KINDS[name], _NAMES[kind] = kind, name
        return kind

    return register


def mapped(value: _Value, change: Callable[[Any], Any]) -> _Value:
    """`value` after a `change` to each dataclass in it. What does not change is not copied."""
    found: Any = value
    if isinstance(value, tuple):
        parts = tuple(mapped(each, change) for each in value)
        found = value if all(map(is_, parts, value)) else parts
    elif type(value) in _NAMES:
        old = {field.name: getattr(value, field.name) for field in fields(found)}
        new = {name: mapped(each, change) for name, each in old.items()}
        found = value if all(map(is_, new.values(), old.values())) else replace(found, **new)
    return cast(_Value, change(found) if is_dataclass(found) else found)


def flatten(value: object) -> tuple[Any, dict[str, NDArray[Any]]]:
    """`value` as JSON values, and the arrays that those name. A shared array is kept once."""
    arrays: dict[int, tuple[str, NDArray[Any]]] = {}

    def described(part: Any) -> Any:
        if isinstance(part, np.generic):
            part = part.item()
        if part is None or isinstance(part, bool | int | float | str):
            return part
        if isinstance(part, np.ndarray) and not part.dtype.hasobject:
            return {"array": arrays.setdefault(id(part), (str(len(arrays)), part))[0]}
        if isinstance(part, tuple | list):
            return [described(each) for each in part]
        if isinstance(part, Mapping) and all(isinstance(key, str) for key in part):
            return {"mapping": {key: described(each) for key, each in part.items()}}
        if type(part) not in _NAMES:
            raise NotPlainError(part)
        content = {field.name: described(getattr(part, field.name)) for field in fields(part)}
        return {"kind": _NAMES[type(part)], "fields": content}

    return described(value), dict(arrays.values())


def restore(description: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    """The value that `flatten` described. No class is built unless it is marked as plain."""
    match description:
        case list():
            return tuple(restore(each, arrays) for each in description)
        case {"array": name}:
            return arrays[name]
        case {"mapping": content}:
            return {key: restore(each, arrays) for key, each in content.items()}
        case {"kind": name, "fields": content}:
            if name not in _KINDS:
                raise UnknownKindError(name)
            return _KINDS[name](**restore({"mapping": content}, arrays))
    return description
