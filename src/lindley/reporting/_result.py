"""What `probe`, `simulate` and `forecast` return."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from lindley.core.errors import InputError, unknown_name
from lindley.core.files import StrPath
from lindley.models import Model
from lindley.reporting._files import draw_figure, report_files
from lindley.reporting._overview import render_text
from lindley.reporting._page import notebook_html
from lindley.store import Run, claim_folder, write_run


@dataclass(frozen=True, eq=False)
class Result:
    """Learning curves, with all that was computed from them.

    Attributes:
        run: The settings, provenance, summary, warnings and tables, as they are saved.
    """

    run: Run
    _fit_probe: Callable[..., Model] | None = None

    @property
    def curves(self) -> pl.DataFrame:
        """The table of `curves.csv`."""
        return self.table("curves")

    def table(self, name: str) -> pl.DataFrame:
        """One of the run's tables, named like its file under `details/`."""
        if name not in self.run.tables:
            raise unknown_name("table", name, self.run.tables)
        return self.run.tables[name]

    def figure(self, measure: str | None = None, kind: str = "curves") -> Figure:
        """A new matplotlib figure, to change and to save; by default that of `curves.pdf`.

        Args:
            measure: What `curves` or `profile` shows, such as `accuracy` or `selectivity`.
            kind: `curves`; for a sweep, `profile` by layer or the heat map `layers`; or `ablation`.
        """
        return draw_figure([self.run], measure, kind)

    def model(
        self,
        layer: int | None = None,
        *,
        rep: str | None = None,
        agent: str | None = None,
        label: str | None = None,
    ) -> Model:
        """The probe behind a curve of `probe`, fitted to all the run's training labels.

        Give only what the run has several of. The model's summary scores it on the data's own
        held-out rows, or else on the first test set.

        Args:
            layer: A layer of a sweep.
            rep: The name of a representation, or of a sweep's model.
            agent: The name of an agent. `linear` gives a model with `weights`.
            label: The column of labels.
        """
        if self._fit_probe is None:
            raise InputError(
                "Only a result that `probe` has just returned holds the data for a model. Run "
                "`probe` again, which its cache makes quick, or use `fit`."
            )
        return self._fit_probe(layer, rep, agent, label)

    def save(self, out: StrPath, *, force: bool = False) -> None:
        """Write the results and the report; with `force`, even over another study's."""
        run = self.run
        folder = claim_folder(
            out, run.command, run.settings, run.data["digest"], run.provenance, force=force
        )
        write_run(run, folder, report_files([run], folder))

    def __reduce__(self) -> tuple[Any, ...]:
        # The data are large, and a user's function among the representations may not pickle.
        return Result, (self.run,)

    def __repr__(self) -> str:
        return render_text([self.run])

    def _repr_html_(self) -> str:
        return notebook_html(self.run)
