"""The scoreboard's results as the tables of docs/methods/agents.md."""

import polars as pl

from experiments.files import Rows, rewrite_page
from experiments.scoreboard.ablations import ABLATIONS
from experiments.scoreboard.data import TASKS

FEWEST_COMPARED = 100
"""With fewer labels the peers cannot be tuned by cross-validation."""

_SHOWN = {"gp": "`gp`", "logistic": "Logistic regression", "boosting": "Boosted trees"}


def means(results: pl.DataFrame) -> pl.DataFrame:
    """Bayesian MI as a mean over the repeats, with a column for each learner."""
    return results.pivot("learner", index=["data", "n"], values="bits", aggregate_function="mean")


def rewrite(results: pl.DataFrame) -> None:
    """Put both tables into the page."""

    def scoreboard() -> Rows:
        yield "Data", "Labels", *_SHOWN.values()
        shown = results.filter(pl.col("learner").is_in(list(_SHOWN)))
        table = means(shown).filter(pl.col("n") >= FEWEST_COMPARED).sort("n")
        for data, task in TASKS.items():
            own = table.filter(data=data)
            sizes = " / ".join(f"{n:,}" for n in own["n"])
            columns = (own.get_column(name, default=pl.Series()).drop_nulls() for name in _SHOWN)
            cells = (" / ".join(f"{bits:.2f}" for bits in column) for column in columns)
            yield data + "*" * task.tuning, sizes, *cells

    def parts() -> Rows:
        yield "`gp` with", "Up to 500 labels", "2,500 to 10,000", "Largest change", "Where"
        every = results.filter(learner="parts")
        whole = every.filter(part="whole").select("data", "n", whole="bits")
        paired = every.join(whole, on=["data", "n"])
        changes = paired.with_columns(change=pl.col("bits") - pl.col("whole"))
        for name in ABLATIONS:
            own = changes.filter(part=name).select("data", "n", "change")
            data, n, largest = own.sort(pl.col("change").abs(), "data", "n").row(-1)
            few = pl.col("n") <= 500
            figures = (*(own.filter(kind)["change"].mean() for kind in (few, ~few)), largest)
            cells = ("" if each is None else f"{each:+z.3f}".replace("-", "−") for each in figures)
            yield name.removeprefix("with "), *cells, f"{data}, {n:,}"

    rewrite_page("methods/agents.md", [scoreboard, parts])
