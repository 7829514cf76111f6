"""The columns that the user's options name."""

from collections.abc import Iterable, Mapping, Sequence

from lindley.core.errors import InputError
from lindley.datasets._options import DataOptions
from lindley.datasets.tables._cells import columns_named, find_column, listed
from lindley.datasets.tables._header import numbered
from lindley.datasets.tables._types import stated_types


def listed_names(names: object, columns: Sequence[str]) -> list[str]:
    """The columns that an option lists, as they were typed. A name may itself hold a comma."""
    if isinstance(names, str) and names:
        return [names] if columns_named(names, columns) else names.split(",")
    if isinstance(names, Iterable):
        return list(map(str, names))
    return [] if names is None else [str(names)]


def stated_columns(options: DataOptions, columns: Sequence[str]) -> dict[str, str]:
    """The types that the user gave, by the columns' own names."""
    stated = stated_types(options.get("types"))
    return {named_column(name, columns): kind for name, kind in stated.items()}


def named_column(name: object, columns: Sequence[str]) -> str:
    """A column by its name or, unless numbers are names in this table, by its number from 1."""
    name = str(name).strip()
    if name in numbered(len(columns)) and not any(map(str.isdecimal, columns)):
        return columns[int(name) - 1]
    return find_column(name, columns)


def one_or_two(options: DataOptions, option: str, columns: Sequence[str]) -> list[str]:
    """The columns that `--text` or `--span` names, if any."""
    found = [named_column(each, columns) for each in listed_names(options.get(option), columns)]
    if len(found) > 2 or len({*found}) < len(found) or (option == "span" and len(found) == 1):
        needed = "START,END" if option == "span" else "one column, or two for pairs"
        raise InputError(f"--{option} names {listed(found)}, but takes {needed}.")
    return found


def joint_columns(
    roles: Mapping[str, str], second: Sequence[str], span: Sequence[str], stated: Mapping[str, str]
) -> list[str]:
    """The text with its second text or its span; none for any other input."""
    if not (second or span):
        return []
    if "text" not in roles:
        raise InputError("--span needs a column of texts. Name it with --text.")
    if (second and span) or stated:
        raise InputError("A pair of texts, --span and --types exclude each other. Give one.")
    for role, column in roles.items():
        if column in (*second, *span):
            raise InputError(f"The column {column!r} is the {role}, and cannot be an input too.")
    return [roles["text"], *second, *span]
