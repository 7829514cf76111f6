"""Text files as UTF-8 with plain line ends, however they were saved."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

import charset_normalizer

from lindley.core.errors import InputError, notify

_GZIP = b"\x1f\x8b"
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 1 << 16
_STRAY_NULLS = 0.02


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, in lower case and ignoring `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    """The file's name without the suffixes of its format and compression."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_utf8(path: Path) -> bytes:
    """The file's text in UTF-8: unpacked, with no byte-order mark and a line feed to end lines."""
    content = path.read_bytes()
    try:
        if content.startswith(_GZIP):
            content = gzip.decompress(content)
        if (encoding := _encoding(content, path)) != "utf-8":
            content = content.decode(encoding).encode()
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Save it again.") from error
    content = content.removeprefix(codecs.BOM_UTF8)
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n")
        if content.count(b"\r") > content.count(b"\n"):  # old Macintosh line ends
            content = content.replace(b"\r", b"\n")
    return content


def _encoding(content: bytes, path: Path) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return encoding
    sample = content[:_SAMPLE]
    is_binary = sample.count(b"\0") > _STRAY_NULLS * len(sample)  # or UTF-16 without a mark
    if not is_binary and (content.isascii() or _decodes(content, "utf-8")):
        return "utf-8"
    if not is_binary and _is_western(content):
        guess = "Windows-1252"
    elif (best := charset_normalizer.from_bytes(content).best()) is not None:
        guess = best.encoding
    else:
        raise InputError(f"{path} is not text in any known encoding. Save it as UTF-8.")
    notify(f"{path} is not UTF-8, and is read as {guess}. If letters look wrong, save it as UTF-8.")
    return guess


def _decodes(content: bytes, encoding: str) -> bool:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for start in range(0, len(content), _SAMPLE):
            decoder.decode(content[start : start + _SAMPLE])
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _is_western(content: bytes) -> bool:
    """Whether accented letters stand apart; on so few, a detector often picks a wrong code page."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", content)]
    return sum(runs) <= 2 * len(runs) and _decodes(content, "cp1252")
