"""What `probe`, `simulate` and `forecast` return."""

from dataclasses import dataclass

import polars as pl
from matplotlib.figure import Figure

from lindley.core.errors import unknown_name
from lindley.core.files import StrPath
from lindley.reporting._figure import draw_curves
from lindley.reporting._files import report_files
from lindley.reporting._overview import findings
from lindley.reporting._page import notebook_html
from lindley.store import Run, claim_folder, write_run


@dataclass(frozen=True, eq=False)
class Result:
    """Learning curves, with all that was computed from them.

    Attributes:
        run: The settings, provenance, summary, warnings and tables, as they are saved.
    """

    run: Run

    @property
    def curves(self) -> pl.DataFrame:
        """The table of `curves.csv`."""
        return self.table("curves")

    def table(self, name: str) -> pl.DataFrame:
        """One of the run's tables, named like its file under `details/`."""
        if name not in self.run.tables:
            raise unknown_name("table", name, self.run.tables)
        return self.run.tables[name]

    def figure(self) -> Figure:
        """The figure of `curves.pdf`."""
        return draw_curves([self.run])

    def save(self, out: StrPath, *, force: bool = False) -> None:
        """Write the results and the report; with `force`, even over another study's."""
        run = self.run
        folder = claim_folder(
            out, run.command, run.settings, run.data["digest"], run.provenance, force=force
        )
        write_run(run, folder, report_files([run], folder))

    def __repr__(self) -> str:
        return "\n".join(findings([self.run])[0])

    def _repr_html_(self) -> str:
        return notebook_html(self.run)
