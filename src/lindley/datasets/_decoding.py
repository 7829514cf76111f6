"""Text files as UTF-8 with plain line ends, however they were saved."""

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path

import chardet

from lindley.core.errors import InputError, notify
from lindley.core.limits import MAX_LINE_BYTES, in_bytes, require_memory, require_unpackable

_GZIP = b"\x1f\x8b"
_BLOCK = 1 << 22
# A column of `café` passes for Thai, and a little Polish for Vietnamese.
_MISLEADING = ("cp874", "tis-620", "cp1258")
_CODE_FENCE = re.compile(rb"```\w*(\n.*\n)```\s*", re.DOTALL)


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, in lower case and ignoring `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    """The file's name without the suffixes of its format and compression."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_utf8(path: Path, *, growth: int = 2) -> bytes:
    """The file's text in UTF-8: unpacked, with no byte-order mark and a line feed to end lines.

    Args:
        path: The file.
        growth: The bytes of memory that the caller will need for each byte of text.
    """
    try:
        content = _as_utf8(_unpacked(path, growth), path)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Save it again.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not text, or is cut short. Save it as UTF-8.") from error
    content = content.removeprefix(codecs.BOM_UTF8)
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n")
        if content.count(b"\r") > content.count(b"\n"):  # old Macintosh line ends
            content = content.replace(b"\r", b"\n")
    fenced = _CODE_FENCE.fullmatch(content)  # as it is copied from a chat or a README
    return fenced[1] if fenced else content


def check_line_lengths(content: bytes, path: Path) -> None:
    """Refuse a line that is too long to be one row."""
    start = 0
    while len(content) - start > MAX_LINE_BYTES:
        if (end := content.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)) < 0:
            number = content.count(b"\n", 0, start) + 1
            length = content.find(b"\n", start) % (len(content) + 1) - start
            raise InputError(
                f"{path}, line {number}: it has {in_bytes(length)}, and the limit is "
                f"{in_bytes(MAX_LINE_BYTES)}. Give each row a line of its own."
            )
        start = end + 1


def _unpacked(path: Path, growth: int) -> bytes:
    purpose, remedy = f"Reading {path}", "Use a part of it."
    require_memory(growth * path.stat().st_size, purpose, remedy)
    content = path.read_bytes()
    if not content.startswith(_GZIP):
        return content
    # Counted first, since the size that a gzip file states is only right up to 4 GB.
    size = 0
    with gzip.open(io.BytesIO(content)) as file:
        while block := file.read(_BLOCK):
            size += len(block)
            require_unpackable(size, path, "If that is right, unpack it first.")
        require_memory(growth * size, purpose, remedy)
        file.seek(0)
        return file.read(size)


def _as_utf8(content: bytes, path: Path) -> bytes:
    encoding = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_MISLEADING,
        prefer_superset=True,
    )["encoding"]
    encoding = encoding or "utf-8"  # None means binary, which a header such as BMI passes for.
    utf8 = content.decode(encoding).encode()
    if utf8 != content and not encoding.lower().startswith("utf"):
        notify(
            f"{path} is not UTF-8, and is read as {encoding}. If letters look wrong, save it as "
            "UTF-8."
        )
    return utf8
