"""The label set, and the one way in which a typed label takes a known class's spelling."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, TypeAlias

from lindley.core.errors import InputError
from lindley.datasets import folded, read_lines, read_table
from lindley.labelling._spelling import shortened, unguarded

ClassNames: TypeAlias = str | os.PathLike[str] | Sequence[object] | Mapping[Any, str] | None
"""Names separated by commas, a file of them, a list, or a mapping to their descriptions."""

_FILE_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")


class Classes:
    """A label set that grows as labels turn up. Case and spaces do not make a new class."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names: dict[str, None] = {}
        self._spellings: dict[str, list[str]] = defaultdict(list)
        self._shortened: dict[str | None, list[str]] = defaultdict(list)
        for name in names:
            self._add(name)

    def spelled(self, label: str) -> str:
        """The class that `label` names, which is added if it is new."""
        if label not in self.names:
            if len(alike := self._spellings[folded(unguarded(label))]) == 1:
                return alike[0]
            self._add(label)
        return label

    def spelled_in_file(self, labels: Iterable[str]) -> dict[str, str]:
        """The class of each label of one file, in which a spreadsheet may have shortened numbers.

        So `7` is the class `007`, unless the file has `007` as well.
        """
        counts, classes = Counter(labels), {}
        # The commonest spelling of a new class comes first, and so becomes its name.
        for label, _ in counts.most_common():
            longer = [] if label in self.names else self._shortened[label.replace(",", ".")]
            is_shortened = len(longer) == 1 and longer[0] not in counts
            classes[label] = longer[0] if is_shortened else self.spelled(label)
        return classes

    def _add(self, name: str) -> None:
        self.names[name] = None
        self._spellings[folded(unguarded(name))].append(name)
        self._shortened[shortened(name)].append(name)


def described_classes(classes: ClassNames) -> dict[str, str]:
    """The names that `--classes` gives, each with its description, which may be empty."""
    found: Iterable[tuple[object, object]]
    if isinstance(classes, os.PathLike) or (isinstance(classes, str) and _names_a_file(classes)):
        found = _read_classes(Path(classes).expanduser())
    elif isinstance(classes, Mapping):
        found = classes.items()
    else:
        names = classes.split(",") if isinstance(classes, str) else classes
        found = zip(() if names is None else names, repeat(None))
    return {name: str(text or "").strip() for each, text in found if (name := str(each).strip())}


def _names_a_file(text: str) -> bool:
    has_suffix = "," not in text and text.lower().endswith(_FILE_SUFFIXES)
    return has_suffix or os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113


def _read_classes(path: Path) -> Iterable[tuple[str, str | None]]:
    if not path.is_file():
        raise InputError(f"There is no file {path} of classes. Give one, or names such as a,b.")
    if path.suffix.lower() in _FILE_SUFFIXES[1:]:
        table = read_table(path)
        if "label" in (named := {folded(column.name): column for column in table}):
            return zip(
                named["label"].fill_null(""), named.get("description", repeat(None)), strict=False
            )
        if table.width > 1 or path.suffix.lower() not in (".csv", ".tsv"):
            raise InputError(
                f"{path} has the columns {', '.join(table.columns)}. A file of classes needs one "
                "class a line, or a column `label`."
            )
    return zip(read_lines(path), repeat(None))
