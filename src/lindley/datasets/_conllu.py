"""The CoNLL-U format (https://universaldependencies.org/format.html), and CoNLL-U Plus."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lindley.core.errors import InputError
from lindley.datasets._decoding import read_lines

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")

_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_GLOBAL_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=\s*(.*\S)")


class Word(NamedTuple):
    """A syntactic word. `head` counts from 1, with 0 for the root and None for `_`.

    `tag` is the label in a file of one word a line, which has none of the others.
    """

    form: str
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    head: int | None = None
    deprel: str = "_"
    space_after: bool = True
    tag: str = "_"


class Sentence(NamedTuple):
    """A sentence's words, without multiword ranges and empty nodes, and its lines as written."""

    id: str
    words: list[Word]
    lines: str
    columns: tuple[str, ...]


def read_conllu(path: Path) -> Iterator[Sentence]:
    """The file's sentences. One without a `sent_id` is named by its file and line."""
    block: list[tuple[int, str]] = []
    columns: tuple[str, ...] = COLUMNS
    for number, line in enumerate([*read_lines(path), ""], start=1):
        if declared := _GLOBAL_COLUMNS.match(line):
            columns = tuple(declared[1].upper().split())
            if "FORM" not in columns:
                raise InputError(f"{path}, line {number}: global.columns must include FORM.")
        elif line.strip():
            block.append((number, line))
        elif block:
            if (sentence := _sentence(block, columns, path)).words:
                yield sentence
            block = []


def standard_rows(sentence: Sentence) -> list[list[str]]:
    """The ten fields of CoNLL-U for each of the sentence's words, ranges and empty nodes."""
    lines = [line for line in sentence.lines.split("\n") if not _is_comment(line, sentence.columns)]
    return [
        _standard(line.rstrip().split("\t"), sentence.columns, number)
        for number, line in enumerate(lines, start=1)
    ]


def _is_comment(line: str, columns: tuple[str, ...]) -> bool:
    """Where the form comes first, a word such as a hashtag starts a line too."""
    return line.startswith("#") and (columns[0] == "ID" or "\t" not in line)


def _standard(fields: list[str], columns: tuple[str, ...], number: int) -> list[str]:
    if columns == COLUMNS:
        return fields
    named = {"ID": str(number), **dict(zip(columns, fields, strict=True))}
    return [named.get(column, "_") for column in COLUMNS]


def _sentence(lines: list[tuple[int, str]], columns: tuple[str, ...], path: Path) -> Sentence:
    name = f"{path.name}:{lines[0][0]}"
    rows: list[tuple[int, list[str]]] = []
    ranges = []
    for number, line in lines:
        if _is_comment(line, columns):
            name = found[1] if (found := _SENTENCE_ID.match(line)) else name
            continue
        fields = line.rstrip().split("\t")
        if len(fields) != len(columns):
            raise InputError(
                f"{path}, line {number}: {len(fields)} field(s), but "
                f"{'CoNLL-U' if columns == COLUMNS else 'global.columns'} has {len(columns)}, "
                "separated by tabs, with _ for an empty one."
            )
        fields = _standard(fields, columns, len(rows) + 1)
        if fields[0] == str(len(rows) + 1):
            rows.append((number, fields))
        elif not _RANGE_OR_EMPTY_NODE.fullmatch(fields[0]):
            raise InputError(
                f"{path}, line {number}: the ID is {fields[0]!r}, but word {len(rows) + 1} comes "
                "next. Words count from 1, and a blank line ends a sentence."
            )
        elif "-" in fields[0]:
            ranges.append(fields)
    spaces = _spaces([fields for _, fields in rows], ranges)
    heads = {str(position): position for position in range(len(rows) + 1)}
    words: list[Word] = []
    for number, (own, form, _, upos, xpos, feats, head, deprel, _, _) in rows:
        if head == own or (head not in heads and head != "_"):
            raise InputError(
                f"{path}, line {number}: the head is {head!r}, but must be another of the "
                f"sentence's {len(rows)} words, 0 for the root, or _."
            )
        words.append(Word(form, upos, xpos, feats, heads.get(head), deprel, spaces[len(words)]))
    return Sentence(name, words, "\n".join(line for _, line in lines), columns)


def _spaces(words: list[list[str]], ranges: list[list[str]]) -> list[bool]:
    """Whether a space follows each word.

    The words of a multiword token are joined if that spells it (do n't), and not otherwise (de le).
    """
    spaces = [_has_space(fields) for fields in words]
    for token in ranges:
        first, last = map(int, token[0].split("-"))
        if inside := range(len(words))[max(first, 1) - 1 : last]:
            is_spelled = "".join(words[at][1] for at in inside) == token[1]
            for at in inside:
                spaces[at] = _has_space(token) if at == inside[-1] else not is_spelled
    return spaces


def _has_space(fields: list[str]) -> bool:
    return "SpaceAfter=No" not in fields[-1].split("|")
