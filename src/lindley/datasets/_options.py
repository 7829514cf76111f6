"""How to read a source: the options that every command taking data shares."""

from os import PathLike
from typing import TypedDict


class DataOptions(TypedDict, total=False):
    """Keywords of `load`, and of every command that takes data. None means the default."""

    task: str | None
    label: str | None
    text: str | None
    id: str | None
    group: str | None
    split: str | None
    test: str | PathLike[str] | None
