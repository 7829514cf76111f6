"""The style of every figure, text that a font can show, and the bytes of a finished figure."""

import io
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from lindley.core.errors import notify

INK = "#222222"
FAINT_INK = "#666666"
COLUMN = 3.25
"""The usual width of a paper's column, in inches."""

_FONT = "DejaVu Sans"  # It comes with matplotlib, so figures are the same on every machine.
_STYLE: dict[str, Any] = {
    "font.size": 8,
    "font.sans-serif": [_FONT, "Helvetica Neue", "Arial"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.titlesize": 8.5,
    "axes.labelcolor": INK,
    "axes.edgecolor": FAINT_INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # TrueType: publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "lindley",
}
_WITHOUT_DATES: dict[str, dict[str, None]] = {
    "png": {},
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
}


@contextmanager
def house_style() -> Iterator[None]:
    """Set the user's matplotlib settings aside while a figure is built or saved."""
    with matplotlib.style.context(["default", _STYLE]):
        yield


@house_style()
def figure_bytes(figure: Figure, kind: Literal["png", "pdf", "svg"]) -> bytes:
    """The file's content: the same for the same figure."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, metadata=_WITHOUT_DATES[kind])
    return buffer.getvalue()


def legible(text: str, width: int) -> str:
    """`text` in lines of `width` characters, with escapes for those that no font here has."""
    lacking = {each for each in text if each.isprintable() and not _family_with(each)}
    if lacking:
        notify(
            f"No TrueType font here has all the characters of {text!r}, so PNG and PDF figures "
            "show their codes. Install one that has, or choose another name."
        )
    shown = (
        each.encode("unicode_escape").decode()
        if each in lacking or not each.isprintable()
        else each
        for each in text
    )
    return textwrap.fill("".join(shown), width)


def choose_fonts(texts: Iterable[Text]) -> None:
    """Give each of `texts` the fonts that its characters need."""
    for text in texts:
        needed = {_family_with(character) for character in text.get_text() if ord(character) > 127}
        text.set_fontfamily([_FONT, *sorted(family for family in needed - {_FONT} if family)])


@cache
def _family_with(character: str) -> str | None:
    for family, path in _font_files().items():
        if ord(character) in _characters_of(path):
            return family
    return None


@cache
def _font_files() -> dict[str, str]:
    """The upright TrueType fonts of this machine, ours first."""
    files = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if Path(font.fname).suffix.lower() == ".ttf"
        and (font.style, font.weight, font.stretch) == ("normal", 400, "normal")
        and "lastresort" not in font.name.replace(" ", "").lower()  # It has a box for everything.
    }
    return {_FONT: files[_FONT], **dict(sorted(files.items()))}


@cache
def _characters_of(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # matplotlib's list outlives fonts that were removed.
        return frozenset()
