"""The CoNLL-U format (https://universaldependencies.org/format.html)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lindley.core.errors import InputError
from lindley.datasets._decoding import check_line_lengths, read_utf8

_N_FIELDS = 10
_MEMORY_FOR_A_BYTE = 13
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=\s*(.*\S)")


class Word(NamedTuple):
    """A syntactic word. `head` counts from 1, with 0 for the root and None for `_`."""

    form: str
    upos: str
    xpos: str
    feats: str
    head: int | None
    deprel: str


class Sentence(NamedTuple):
    """A sentence's words, without multiword ranges and empty nodes, and its lines as written."""

    id: str
    words: list[Word]
    lines: str


def read_conllu(path: Path) -> Iterator[Sentence]:
    """The file's sentences. One without a `sent_id` is named by its file and line."""
    content = read_utf8(path, growth=_MEMORY_FOR_A_BYTE)
    check_line_lengths(content, path)
    block: list[tuple[int, str]] = []
    # Not `splitlines`: a form may hold any other character that it takes for a line's end.
    for number, line in enumerate([*content.decode().split("\n"), ""], start=1):
        if line.strip():
            block.append((number, line.removeprefix("\ufeff")))
        elif block:
            if (sentence := _sentence(block, path)).words:
                yield sentence
            block = []


def _sentence(lines: list[tuple[int, str]], path: Path) -> Sentence:
    name = f"{path.name}:{lines[0][0]}"
    rows: list[tuple[int, list[str]]] = []
    for number, line in lines:
        if line.startswith("#"):
            name = found[1] if (found := _SENTENCE_ID.match(line)) else name
            continue
        fields = line.rstrip().split("\t")
        if len(fields) != _N_FIELDS:
            raise InputError(
                f"{path}, line {number}: {len(fields)} field(s), but CoNLL-U has {_N_FIELDS}, "
                "separated by tabs, with _ for an empty one."
            )
        if fields[0] == str(len(rows) + 1):
            rows.append((number, fields))
        elif not _RANGE_OR_EMPTY_NODE.fullmatch(fields[0]):
            raise InputError(
                f"{path}, line {number}: the ID is {fields[0]!r}, but word {len(rows) + 1} comes "
                "next. Words count from 1, and a blank line ends a sentence."
            )
    heads = {str(position): position for position in range(len(rows) + 1)}
    words = []
    for number, (own, form, _, upos, xpos, feats, head, deprel, _, _) in rows:
        if head == own or (head not in heads and head != "_"):
            raise InputError(
                f"{path}, line {number}: the head is {head!r}, but must be another of the "
                f"sentence's {len(rows)} words, 0 for the root, or _."
            )
        words.append(Word(form, upos, xpos, feats, heads.get(head), deprel))
    return Sentence(name, words, "\n".join(line for _, line in lines))
