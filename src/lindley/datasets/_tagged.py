"""Files of one word a line with its tag, and a blank line after each sentence, as in CoNLL-2003."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from lindley.core.errors import InputError, notify
from lindley.core.items import BIO_TAG
from lindley.datasets._conllu import COLUMNS, Sentence, Word
from lindley.datasets._decoding import read_lines, suffix_of

_OWN_SUFFIXES = (".bio", ".iob", ".iob2")
_SHARED_SUFFIXES = (".txt", ".tsv", ".train", ".dev", ".valid", ".test", ".testa", ".testb")
TAGGED_SUFFIXES = (".conll", *_OWN_SUFFIXES, *_SHARED_SUFFIXES)
_BYTES_EXAMINED = 1 << 16
_CONLLU_WORD = re.compile(r"(?m)^1(-\d+)?([ \t]+\S+){6}|^#\s*global\.columns")
_LEAST_BIO_SHARE = 0.9


class _Line(NamedTuple):
    number: int
    text: str
    cells: list[str]


def is_tagged(path: Path) -> bool:
    """Whether this is such a file. Its content decides where CoNLL-U or tables have its suffix."""
    suffix = suffix_of(path)
    if suffix == ".conll":
        return not _CONLLU_WORD.search("\n".join(_first_lines(path)))
    if suffix not in _SHARED_SUFFIXES:
        return suffix in _OWN_SUFFIXES
    blocks = _blocks(_first_lines(path))
    lines = [line for block in blocks for line in block]
    if not 1 < len(blocks) < len(lines) or (width := mode(len(each.cells) for each in lines)) < 2:
        return False
    # A faulty line must not make a table of the file, but a header does.
    whole = [line for line in lines if len(line.cells) == width]
    return any(
        BIO_TAG.fullmatch(whole[0].cells[at]) and any(line.cells[at] == "O" for line in whole)
        for at in _bio_columns(whole)
    )


def read_tagged(path: Path, column: int | None = None) -> Iterator[Sentence]:
    """The file's sentences. The tags are in that `column`, from 1, or in the last one of BIO tags.

    The words are in the first other column, unless that one only counts them.
    """
    if not (blocks := _blocks(read_lines(path))):
        raise InputError(f"{path} has no words.")
    lines = [line for block in blocks for line in block]
    width = mode(len(line.cells) for line in lines)
    for line in lines:
        n_blank = len(line.text) - len(line.text.rstrip("\t"))
        if not width - n_blank <= len(line.cells) <= width:
            raise InputError(
                f"{path}, line {line.number}: {len(line.cells)} field(s), but most lines have "
                f"{width}. Give each word a line, with tabs between the word and its tags."
            )
        line.cells.extend([""] * (width - len(line.cells)))
    tag = _tag_column(lines, column, path)
    others = [at for at in range(width) if at != tag]
    form = others[1] if len(others) > 1 and _counts_words(blocks, others[0]) else others[0]
    for block in blocks:
        tags = ["_" if tag is None else line.cells[tag] or "_" for line in block]
        words = [Word(line.cells[form], tag=each) for line, each in zip(block, tags, strict=True)]
        written = "\n".join(line.text for line in block)
        yield Sentence(f"{path.name}:{block[0].number}", words, written, COLUMNS)


def _first_lines(path: Path) -> list[str]:
    """Enough lines to tell the format. Only ASCII matters for that, so they are not decoded."""
    start = b""
    # The reader will say what is wrong with a file that fails here.
    with (
        suppress(OSError, EOFError, zlib.error),
        gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file,
    ):
        start = file.read(_BYTES_EXAMINED)
    lines = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff").splitlines()
    return [
        line.decode("latin-1") for line in lines[: -1 if len(start) == _BYTES_EXAMINED else None]
    ]


def _blocks(texts: Sequence[str]) -> list[list[_Line]]:
    """The lines of each sentence, without comments and the marks between documents."""
    lines = [_Line(number, text, _cells(text)) for number, text in enumerate(texts, start=1)]
    width = mode([len(each.cells) for each in lines if each.cells and each.text[0] != "#"] or [0])
    kept = (line for line in lines if not _is_comment(line, width))
    return [list(run) for is_word, run in groupby(kept, lambda line: bool(line.cells)) if is_word]


def _cells(text: str) -> list[str]:
    """The fields between tabs or plain spaces. A word may be a space of another kind."""
    if "\t" in (trimmed := text.rstrip(" \t")):
        return [cell.strip(" ") for cell in trimmed.split("\t")]
    return re.findall("[^ ]+", trimmed)


def _is_comment(line: _Line, width: int) -> bool:
    """A # is a word too, if it has as many fields as the others."""
    if line.text.startswith(("# ", "#\t")):
        return len(line.cells) != width or "=" in line.cells
    return line.text.startswith("-DOCSTART-")


def _tag_column(lines: Sequence[_Line], asked: int | None, path: Path) -> int | None:
    """Its position; None in a file of words alone."""
    width = len(lines[0].cells)
    if width == 1:
        return None
    if asked is not None:
        if not 1 <= asked <= width:
            raise InputError(f"{path} has {width} columns, so --task tag:{asked} names none.")
        return asked - 1
    if len(found := _bio_columns(lines)) > 1:
        notify(
            f"{path} has {len(found)} columns of BIO tags, and the last is read. For another, give "
            f"--task tag:{found[0] + 1}."
        )
    return found[-1] if found else width - 1


def _bio_columns(lines: Sequence[_Line]) -> list[int]:
    columns = zip(*(line.cells for line in lines), strict=True)
    counts = [sum(bool(BIO_TAG.fullmatch(cell)) for cell in cells) for cells in columns]
    return [at for at, count in enumerate(counts) if count >= _LEAST_BIO_SHARE * len(lines)]


def _counts_words(blocks: Sequence[Sequence[_Line]], column: int) -> bool:
    return all(line.cells[column].isdecimal() for block in blocks for line in block)
