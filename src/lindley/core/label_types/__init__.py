"""All that differs between labels that are classes, numbers and sets of tags.

To add a type, subclass `LabelType` and `Scored` in one file, and list it in `LABEL_TYPES`.
"""

from typing import Protocol

from lindley.core.errors import unknown_name
from lindley.core.examples import Examples
from lindley.core.label_types._classes import ClassLabels
from lindley.core.label_types._numbers import NumberLabels
from lindley.core.label_types._tags import ScoredTags, TagLabels
from lindley.core.label_types._type import AnyBelief, LabelType, Scored

__all__ = [
    "CLASSES",
    "LABEL_TYPES",
    "NUMBERS",
    "TAGS",
    "AnyBelief",
    "LabelType",
    "Scored",
    "ScoredTags",
    "type_named",
    "type_of",
]

CLASSES, NUMBERS, TAGS = ClassLabels(), NumberLabels(), TagLabels()
LABEL_TYPES: dict[str, LabelType] = {each.name: each for each in (CLASSES, NUMBERS, TAGS)}


class _NamesItsType(Protocol):
    @property
    def label_type(self) -> str: ...


def type_named(name: str) -> LabelType:
    """The type that `--label-type`, a data set or a stored summary calls `name`."""
    if name not in LABEL_TYPES:
        raise unknown_name("label type", name, LABEL_TYPES)
    return LABEL_TYPES[name]


def type_of(data: Examples | _NamesItsType) -> LabelType:
    """The type of the labels of some examples, or of a data set."""
    if isinstance(data, Examples):
        return NUMBERS if data.are_numbers else TAGS if data.are_tags else CLASSES
    return type_named(data.label_type)
