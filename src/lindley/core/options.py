"""The options that commands share. Flags and docstrings are both made from these tables.

An option's default is in the signature of each function that takes it. This module imports no
heavy library, since `lindley --help` reads it.
"""

import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from lindley.core.units import Unit

Panel: TypeAlias = Literal["Labels", "Learner", "Data", "Running"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DOCSTRING_WIDTH = 96


@dataclass(frozen=True)
class Option:
    """A keyword of a function, and the flag or argument of its command.

    Attributes:
        help: What it means, both in the shell and in Python.
        metavar: What stands for the flag's value in the help.
        type: What the shell's words become: `bool` for a switch, a list for a repeatable flag,
            and None if there is no flag.
        panel: Where the command's help shows it; None is the top.
        in_shell: More help for the flag. It may name a registry, such as `{agents}`.
        in_python: More help for the keyword.
        has_opposite: Whether a switch also has the form `--no-NAME`.
    """

    help: str
    metavar: str | None = None
    type: Any = str
    panel: Panel | None = None
    in_shell: str = ""
    in_python: str = ""
    has_opposite: bool = False


OPTIONS = {
    "data": Option(
        "A table, a folder of CoNLL-U files or images, ud:en_ewt@2.6, or an .npz.",
        "DATA",
        in_python="Or a data frame, arrays such as `(x, y)`, or whatever else `load` takes.",
    ),
    "labels": Option(
        "Files of labels, oldest first: filled-in picks, an audit's corrections, or any table "
        "with `label` and either `row` or `id`.",
        "FILE...",
        list[Path],
        "Labels",
        in_python="One file or data frame, or a list of them.",
    ),
    "classes": Option(
        "The labels to expect, separated by commas; or a file with one class a line, or with the "
        "columns `label` and `description`.",
        "A,B|FILE",
        panel="Labels",
        in_python="Or a list, or a mapping from names to descriptions.",
    ),
    "names": Option(
        "Learn from the names and descriptions of the classes too, if the representation reads "
        "texts.",
        type=bool,
        panel="Learner",
        has_opposite=True,
    ),
    "prior": Option(
        "Another model's guesses, which are never taken for labels: a column, and perhaps one of "
        "confidence; or a table with `predicted`, or with a column `p_CLASS` for each class.",
        "COLUMN[,CONFIDENCE]|FILE",
        list[str],
        "Learner",
        in_shell="Repeat for several.",
        in_python="Give a list for several.",
    ),
    "checks": Option(
        "The share of rows, after the first 30, that are drawn at random to measure the accuracy.",
        "SHARE",
        float,
        "Labels",
    ),
    "rep": Option(
        "What turns an example into a vector: by default raw, or text for texts.",
        "SPEC",
        panel="Learner",
        in_shell="One of {representations}.",
        in_python="A spec such as `hf:facebook/dinov2-small`, an array or a function.",
    ),
    "agent": Option(
        "The learner: by default gp.",
        "NAME",
        panel="Learner",
        in_shell="One of {agents}.",
        in_python="A name, or an `Agent` such as `GP(exact_limit=10_000)`.",
    ),
    "target": Option(
        "Count the labels needed for this accuracy; by default 0.9 and 0.95.",
        "ACCURACY",
        list[float],
        in_shell="Repeat for several.",
        in_python="Give a list for several.",
    ),
    "seed": Option("Fixes every random choice.", "N", int, "Running"),
    "unit": Option("The unit of information: bits or nats.", None, Unit, "Running"),
    "device": Option("Where encoders and networks run, such as cuda.", "NAME", str, "Running"),
    "jobs": Option("How many processes share the work on this machine.", "N", int, "Running"),
    "scheduler": Option(
        "The address of a Dask scheduler, whose workers share the cache.",
        "ADDRESS",
        panel="Running",
        in_python="Or a `distributed.Client`.",
    ),
    "force": Option(
        "Replace other results at the output. Inputs and your labels are never replaced.",
        type=bool,
        panel="Running",
    ),
    "progress": Option("Show progress bars on standard error.", type=None),
}

# What a function takes as `**data_options`. `lindley.datasets.DataOptions` has their types.
DATA_OPTIONS = {
    "task": Option(
        "For a treebank: upos (the default), xpos, deprel or feats:NAME. For one word a line: "
        "tag:N, if the tags are in column N.",
        "TASK",
        panel="Labels",
    ),
    "label": Option(
        "The table's column of labels. Only probe takes several.", "COLUMN", panel="Labels"
    ),
    "label_type": Option(
        "What the labels are: class, number, or tags (several a row, as in a;b). By default, "
        "mostly distinct fractions are numbers, and lists with several entries are tags.",
        "class|number|tags",
        panel="Labels",
    ),
    "text": Option(
        "The table's column of texts. Two, as A,B, are a pair to compare.", "COLUMN", panel="Data"
    ),
    "span": Option(
        "Two columns of character offsets, as START,END: the part of each text to represent.",
        "START,END",
        panel="Data",
    ),
    "id": Option("The table's column of ids.", "COLUMN", panel="Data"),
    "group": Option(
        "A column that is equal for rows that are not independent.", "COLUMN", panel="Data"
    ),
    "annotator": Option(
        "The column, in the data or in files of labels, that says who gave each label. Labels are "
        "then votes.",
        "COLUMN",
        panel="Labels",
    ),
    "split": Option("A column that says train, dev or test.", "COLUMN", panel="Data"),
    "ignore": Option(
        "Columns that are not features, separated by commas.",
        "COLUMNS",
        panel="Data",
        in_python="A list will do too.",
    ),
    "types": Option(
        "What columns hold, as in zip=category,age=number: number, category, date (or dmy, mdy), "
        "text or vector. A column named here is used even beside a text.",
        "COLUMN=TYPE,...",
        panel="Data",
        in_python="A mapping will do too.",
    ),
    "decimal": Option(
        "The decimal mark, . or , where the numbers do not show it.", "MARK", panel="Data"
    ),
    "encoding": Option(
        "A table's encoding, such as utf-8 or cp1252, where it is in doubt.", "NAME", panel="Data"
    ),
    "sheet": Option("The sheet of a workbook; by default the largest.", "NAME", panel="Data"),
    "no_header": Option(
        "The first row is data, and the columns are named 1, 2 and so on.", type=bool, panel="Data"
    ),
    "test": Option(
        "Test data of the same kind, in place of the data's own. Only probe takes several.",
        "FILE",
        panel="Data",
    ),
}


def keywords_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The parameters of a function or class, with `**data_options` spelt out."""
    parameters = dict(inspect.signature(function).parameters)
    if parameters.pop("data_options", None):
        for name in DATA_OPTIONS:
            parameters[name] = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
    return parameters


def documents_options(function: _Function) -> _Function:
    """Complete the `Args:` of a function or class with the shared options that it leaves out."""
    if function.__doc__ is None:  # Python was started with -OO.
        return function
    docstring = inspect.cleandoc(function.__doc__)
    if "\nArgs:\n" not in docstring:
        docstring += "\n\nArgs:"
    before, heading, after = docstring.partition("\nArgs:")
    section, blank_line, rest = after.partition("\n\n")
    entries = {
        name: entry for entry, name in re.findall(r"(\n {4}\**(\w+):.*(?:\n {8}.*)*)", section)
    }
    shared = OPTIONS | DATA_OPTIONS
    completed = [
        entries.pop(name, "") or _entry(name, shared[name])
        for name in keywords_of(function)
        if name in entries or name in shared
    ]
    function.__doc__ = "".join([before, heading, *completed, *entries.values(), blank_line, rest])
    return function


def _entry(name: str, option: Option) -> str:
    text = f"{name}: {option.help} {option.in_python}"
    return "\n" + textwrap.fill(
        text, _DOCSTRING_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8
    )
