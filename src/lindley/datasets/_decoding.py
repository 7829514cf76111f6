"""Text files as UTF-8, however they were saved."""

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
_MEMORY_FOR_A_BYTE_OF_WORDS = 13
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# These are not tried, since chardet takes a column of `café` for Thai, and Polish for Vietnamese.
_MISLEADING = ("cp874", "tis-620", "cp1258")
_CODE_FENCE = re.compile(rb"```\w*(\r?\n.*\n)```\s*", re.DOTALL)
_MACINTOSH_LINE = re.compile(rb"[^\r\n]*+\r++(?!\n)")


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, in lower case and ignoring `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    """The file's name without the suffixes of its format and compression."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_utf8(
    path: Path, growth: int, stated: str | None = None, usual: str | None = None
) -> tuple[bytes, str | None]:
    """The file's text, unpacked and in UTF-8; and its encoding, unless that is one of Unicode's.

    The caller will need `growth` bytes of memory for each byte of text. Unless an encoding is
    `stated`, that of the training data, `usual`, is the only alternative to Unicode.
    """
    try:
        content = _unpacked(path, growth)
        encoding = stated or _detected(content, usual)
        content = content.decode(encoding, "replace" if stated else "strict").encode()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Save it again.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not text, or is cut short. Save it as UTF-8.") from error
    except LookupError as error:
        raise InputError(f"--encoding is {stated!r}; give one such as utf-8 or cp1252.") from error
    is_unicode = content.isascii() or encoding.lower().startswith("utf")
    if stated and (n_lost := content.count("\ufffd".encode())):
        notify(f"{n_lost:,} character(s) of {path} are not {stated}, and are read as \ufffd.")
    elif not (stated or is_unicode):
        notify(
            f"{path} is not UTF-8, and is read as {encoding}. If letters look wrong, save it as "
            "UTF-8, or give --encoding; --encoding utf-8 reads a file with a few damaged letters."
        )
    # Joining files leaves their byte-order marks at the starts of lines.
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    if _MACINTOSH_LINE.match(content) and content.count(b"\r") > content.count(b"\n"):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    fenced = _CODE_FENCE.fullmatch(content)  # Tables are copied so from a chat or a README.
    return fenced[1] if fenced else content, None if is_unicode else encoding


def read_lines(path: Path) -> list[str]:
    """The lines of a file of words."""
    return text_lines(read_utf8(path, _MEMORY_FOR_A_BYTE_OF_WORDS)[0], path)


def text_lines(content: bytes, path: Path) -> list[str]:
    """The lines. `splitlines` would also end one at characters that a word may hold."""
    check_line_lengths(content, path)
    return [line.rstrip("\r") for line in content.decode().split("\n")]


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
    # The size is counted first, since the one that a gzip file states is only right up to 4 GB.
    size = 0
    with gzip.open(io.BytesIO(content)) as file:
        while block := file.read(_BLOCK):
            size += len(block)
            require_unpackable(size, path, "If that is right, unpack it first.")
        require_memory(growth * size, purpose, remedy)
        file.seek(0)
        return file.read(size)


def _detected(content: bytes, usual: str | None) -> str:
    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        encoding_era=chardet.EncodingEra.ALL if usual else chardet.EncodingEra.MODERN_WEB,
        include_encodings=(*_UNICODE, usual) if usual else None,
        exclude_encodings=None if usual else _MISLEADING,
        no_match_encoding=usual or "cp1252",
        prefer_superset=not content.isascii(),  # ASCII decodes far quicker than a code page.
    )
    # chardet gives None for binary data, and takes a file that starts with `BMI` for a bitmap.
    return found["encoding"] or "utf-8"
