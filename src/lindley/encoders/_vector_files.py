"""Files of word vectors: fastText, word2vec and GloVe, told apart by their content."""

import codecs
import gzip
import io
import itertools
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.limits import MAX_LINE_BYTES, in_bytes
from lindley.encoders._fasttext import MAGIC, read_fasttext

_GZIP = b"\x1f\x8b"
_LINES_SAMPLED = 20
_BLOCK = 1 << 20

_Entries: TypeAlias = Iterator[tuple[bytes, Floats]]


def read_vectors(path: Path, wanted: set[bytes]) -> _Entries:
    """The `wanted` words that the file has, with their vectors, as they are found."""
    with path.open("rb") as file:
        zipped = file.read(2) == _GZIP
    try:
        with gzip.open(path) if zipped else path.open("rb") as file:
            start = file.read(4)
            file.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
            found = (
                read_fasttext(file, wanted).items() if start == MAGIC else _read_list(file, wanted)
            )
            yield from ((word, vector) for word, vector in found if word in wanted)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(
            f"{path} cannot be read as word vectors: {error}. Expected a whole fastText .bin or "
            ".vec, GloVe or word2vec file, plain or gzipped; unpack any other archive first."
        ) from error


def _read_list(file: io.BufferedIOBase, wanted: set[bytes]) -> _Entries:
    """Read words with their numbers, as text or in binary, after a header of sizes or none."""
    start = file.tell()
    header = file.readline(_BLOCK).split()
    has_header = len(header) == 2 and all(field.isdigit() for field in header)
    start = file.tell() if has_header else start
    file.seek(start)
    sample = [line for _ in range(_LINES_SAMPLED) if (line := file.readline(_BLOCK)).strip()]
    file.seek(start)
    # We take the commonest count, since a word may itself end in a number.
    counts = [_count_numbers(line) for line in sample]
    width = max(sorted(set(counts)), key=counts.count, default=0)
    if has_header:
        n_words, stated = map(int, header)
        if width < min(stated, 2):  # By chance, binary data may end a line with one number.
            return _binary_entries(file, n_words, stated)
        if width != stated:
            raise ValueError(f"its header says {stated} numbers a word, but its lines have {width}")
    if not width:
        raise ValueError("its lines are not words followed by numbers")
    return _text_entries(file, width, wanted, 1 + has_header)


def _count_numbers(line: bytes) -> int:
    """How many numbers end the line, after at least one field for the word."""
    fields: Sequence[bytes] = line.split()[1:]
    return sum(1 for _ in itertools.takewhile(_is_number, reversed(fields)))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _text_entries(
    file: io.BufferedIOBase, width: int, wanted: set[bytes], first_line: int
) -> _Entries:
    # Splitting a whole line is the slow part, and its first field rules most lines out.
    beginnings = {field for word in wanted for field in word.split()[:1]}
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), first_line):
        if len(line) == MAX_LINE_BYTES:
            raise ValueError(f"line {number} passes the limit of {in_bytes(MAX_LINE_BYTES)}")
        if beginnings.isdisjoint(line.split(maxsplit=1)[:1]):
            continue
        word, *numbers = line.rsplit(maxsplit=width)
        if len(numbers) != width or not all(map(_is_number, numbers)):
            raise ValueError(f"line {number} is not a word followed by {width} numbers")
        with np.errstate(over="ignore"):
            vector = np.array(numbers, np.float32)
        yield word, vector


def _binary_entries(file: io.BufferedIOBase, n_words: int, width: int) -> _Entries:
    block, position = b"", 0
    for index in range(n_words):
        while (space := block.find(b" ", position)) < 0 or space + 4 * width >= len(block):
            if len(block) - position > MAX_LINE_BYTES:
                raise ValueError(f"word {index:,} passes the limit of {in_bytes(MAX_LINE_BYTES)}")
            if not (more := file.read(_BLOCK)):
                raise ValueError(f"it ends after {index:,} of {n_words:,} words of {width} numbers")
            block, position = block[position:] + more, 0
        word, position = block[position:space].lstrip(b"\n"), space + 1 + 4 * width
        yield word, np.frombuffer(block[space + 1 : position], "<f4")
    if (block[position:] + file.read(_BLOCK)).strip():
        raise ValueError(f"it does not hold the {n_words:,} words of {width} numbers that it says")
