"""Digests of Lindley's own code, so that changed code gets no stale result from the cache."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from lindley.core.digests import digest

# A regular expression finds the prose, since parsing would add 0.3 s to every run.
_STRING = r'""".*?"""' + r'|"(?:\\.|[^"\\])*"' + r"|'(?:\\.|[^'\\])*'"
_PROSE_OR_STRING = re.compile(rf'^ *(?>""".*?""")$|#[^\n]*|({_STRING})', re.MULTILINE | re.DOTALL)


@cache
def code_digest(*modules: str) -> str:
    """A digest of those modules and packages, without their comments and docstrings."""
    files = (file for module in modules for file in _files(module))
    return digest([code_lines(file.read_text(encoding="utf-8")) for file in files])


def code_lines(source: str) -> list[str]:
    lines = _PROSE_OR_STRING.sub(r"\1", source).splitlines()
    return list(filter(None, map(str.rstrip, lines)))


def _files(module: str) -> list[Path]:
    if (spec := find_spec(module)) is None or spec.origin is None:
        raise ModuleNotFoundError(module)
    file = Path(spec.origin)
    return sorted(file.parent.rglob("*.py")) if spec.submodule_search_locations else [file]
