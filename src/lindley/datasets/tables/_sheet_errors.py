"""Formulas that failed in an .xlsx. Its reader gives blanks for those, and says nothing."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from lindley.core.errors import notify

_ERROR_CELL = re.compile(rb'<c r="([A-Z]+[0-9]+)"[^<>/]* t="e"[^<>/]*>.*?<v>([^<]*)</v>', re.DOTALL)
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def notice_errors(path: Path, sheet: str) -> None:
    """Name the sheet's first cell with an error such as `#DIV/0!`. Other formats are skipped."""
    found = []
    with (
        suppress(zipfile.BadZipFile, KeyError, ElementTree.ParseError),
        zipfile.ZipFile(path) as archive,
    ):
        found = _ERROR_CELL.findall(archive.read(_part_of(sheet, archive)))
    if found:
        cell, error = (each.decode(errors="replace") for each in found[0])
        others = f" So are {len(found) - 1:,} more such cell(s)." if len(found) > 1 else ""
        notify(
            f"Cell {cell} of {path} holds the error {error[:20]!r}, and is read as a blank."
            f"{others} Correct the formula, or empty the cell."
        )


def _part_of(sheet: str, archive: zipfile.ZipFile) -> str:
    book, relations = (
        ElementTree.fromstring(archive.read(name))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    ids = {each.get("name"): each.get(_RELATION) for each in book.iterfind("{*}sheets/{*}sheet")}
    target = {each.get("Id"): each.attrib["Target"] for each in relations}[ids[sheet]]
    return target.removeprefix("/") if target.startswith("/") else f"xl/{target}"
