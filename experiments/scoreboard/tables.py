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
        table = means(results).filter(pl.col("n") >= FEWEST_COMPARED).sort("n")
        for data, task in TASKS.items():
            own = table.filter(data=data)
            sizes = " / ".join(f"{n:,}" for n in own["n"])
            columns = (own.get_column(name, default=pl.Series()).drop_nulls() for name in _SHOWN)
            cells = (" / ".join(f"{bits:.2f}" for bits in column) for column in columns)
            yield data + "*" * task.tuning, sizes, *cells

    def parts() -> Rows:
        yield "`gp` with", "Embeddings", "Tables", "Largest change", "Where"
        whole = results.filter(learner="gp").select("data", "repeat", "n", whole="bits")
        paired = results.join(whole, on=["data", "repeat", "n"])
        change = (pl.col("bits") - pl.col("whole")).mean().alias("change")
        is_table = pl.col("data").is_in([data for data, task in TASKS.items() if task.label])
        for name in ABLATIONS:
            own = paired.filter(learner=name).group_by("data", "n").agg(change)
            if len(own) and own["data"].n_unique() == len(TASKS):
                data, n, largest = own.sort(pl.col("change").abs(), "data", "n").row(-1)
                averages = (own.filter(kind)["change"].mean() for kind in (~is_table, is_table))
                cells = (f"{each:+.3f}".replace("-", "−") for each in (*averages, largest))
                yield name.removeprefix("with "), *cells, f"{data}, {n:,}"

    rewrite_page("methods/agents.md", [scoreboard, parts])
