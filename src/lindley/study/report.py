"""`report`: draw saved runs again, alone or side by side."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias

from jinja2 import UndefinedError
from matplotlib.figure import Figure
from polars.exceptions import PolarsError

from lindley.core.errors import InputError, notify
from lindley.core.files import StrPath, require_writable_folder
from lindley.reporting import draw_figure, notebook_html, render_latex, render_text, write_report
from lindley.store import Run, read_run, whole_file


class _Result(Protocol):
    @property
    def run(self) -> Run: ...


_Source: TypeAlias = StrPath | Run | _Result


@dataclass(frozen=True, eq=False)
class Report:
    """Runs side by side.

    Attributes:
        runs: The runs, in the order given.
        files: What was written, the page first; empty without `out`.
    """

    runs: Sequence[Run]
    files: Sequence[Path]

    def figure(self, measure: str | None = None, kind: str = "curves") -> Figure:
        """As `Result.figure`; the kind may also be `transfer`."""
        return draw_figure(self.runs, measure, kind)

    def latex(self) -> str:
        """The tables of `table.tex`."""
        return render_latex(self.runs)

    def __repr__(self) -> str:
        return render_text(self.runs)

    def _repr_html_(self) -> str:
        return notebook_html(*self.runs)


def report(
    runs: _Source | Iterable[_Source], *, out: StrPath | None = None, force: bool = False
) -> Report:
    """Draw one run's report again, or merge several runs into small multiples.

    Runs of `probe` with different training sets and shared test sets also give a transfer matrix.

    Args:
        runs: One or more folders that `probe`, `simulate` or `forecast` wrote, or their results.
        out: The folder for the page, the figures and the LaTeX tables.
        force: Write to `out` even if that replaces the report of a run that lies there.
    """
    sources = [runs] if isinstance(runs, str) or not isinstance(runs, Iterable) else list(runs)
    folder = None if out is None else Path(out).expanduser()
    if folder is not None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file; a report needs a folder.")
        require_writable_folder(folder)
        if not _holds_run(folder) and len(sources) > 1:
            # `runs/* --out runs/all` names its own output the second time.
            sources = [source for source in sources if _place(source) != folder.resolve()]
    sources = _without_repeats(sources)
    if not sources:
        raise InputError("A report needs at least one run of `probe`, `simulate` or `forecast`.")
    loaded = [_read(source) for source in sources]
    if folder is None:
        return Report(loaded, [])
    if _holds_run(folder) and not force and list(map(_place, sources)) != [folder.resolve()]:
        raise InputError(
            f"{folder} holds a run, whose own report this one would replace. "
            "Choose another folder, or replace it with --force."
        )
    try:
        return Report(loaded, write_report(loaded, folder))
    except (LookupError, TypeError, PolarsError, UndefinedError) as error:
        raise InputError(
            f"The results in {', '.join(str(_place(each) or 'memory') for each in sources)} lack "
            f"something that a report needs ({type(error).__name__}: {error}). "
            "If their files were edited or cut short, run their command again."
        ) from error


def _read(source: _Source) -> Run:
    if isinstance(source, str | os.PathLike):
        return read_run(Path(source).expanduser())
    run = getattr(source, "run", source)
    if not isinstance(run, Run):
        raise InputError(
            f"Cannot report on a value of type {type(source).__name__}; give a folder that "
            "`probe`, `simulate` or `forecast` wrote, or the result that one of them returned."
        )
    return run


def _without_repeats(sources: Sequence[_Source]) -> list[_Source]:
    """A run that is shown twice would pass for its own replication."""
    distinct = {_place(source) or id(source): source for source in sources}
    if len(distinct) < len(sources):
        notify("A run was given more than once, and is shown once.")
    return list(distinct.values())


def _place(source: _Source) -> Path | None:
    return Path(source).expanduser().resolve() if isinstance(source, str | os.PathLike) else None


def _holds_run(folder: Path) -> bool:
    return whole_file(folder, "results.json").exists()
