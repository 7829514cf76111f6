"""Digests of Lindley's own code, so that changed code gets no stale result from the cache."""

import ast
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from lindley.core.digests import digest, file_digest


@cache
def code_digest(*modules: str) -> str:
    """A digest of what those modules and packages do.

    Comments, docstrings, layout, and which of the files holds a definition make no difference.
    """
    files = [file for module in modules for file in _files(module)]
    return digest(sorted({part for file in files for part in statements(file.read_bytes())}))


def source_digest() -> str:
    """A digest of every byte of Lindley's source."""
    return digest([file_digest(file) for file in sorted(_files("lindley"))])


def statements(source: bytes) -> Iterator[str]:
    """The top-level statements of a module, without their prose and without our own paths."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                each for each in node.body if not _is_prose(each) and not _is_own_import(each)
            ]
    for statement in tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            yield from (
                f"{getattr(statement, 'module', '')} {ast.dump(each)}" for each in statement.names
            )
        else:
            yield ast.dump(statement)


def _files(module: str) -> list[Path]:
    if (spec := find_spec(module)) is None or spec.origin is None:
        raise ModuleNotFoundError(module)
    file = Path(spec.origin)
    return list(file.parent.rglob("*.py")) if spec.submodule_search_locations else [file]


def _is_prose(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _is_own_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and str(statement.module).startswith("lindley")
