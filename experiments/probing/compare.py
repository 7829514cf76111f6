"""Our results beside the published ones: figures and tables for docs/methods/probing-paper.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.probing.compare

Each table's function gives the rows between the two marks of its name, in that page or in
claims.md beside this file.
"""

from collections.abc import Iterator
from itertools import product

import polars as pl

from experiments.files import DOCS, Rows, rewrite_page
from experiments.probing.figures import draw_smoothed, draw_task
from experiments.probing.run import LANGUAGES, REPRESENTATIONS, RESULTS, TASKS, read_published
from lindley.probing import Estimate, mean_of_repeats, sample_complexity

POINT = ["language", "task", "representation", "n"]
PANELS = [{"language": language, "task": task} for language, task in product(LANGUAGES, TASKS)]


def read_results(kind: str) -> pl.DataFrame:
    """All the tables of `curves` or of `differences`, as one."""
    parts = []
    for path in sorted(RESULTS.glob(f"*_{kind}.csv")):
        study = zip(("agent", "language", "task"), path.stem.split("_"), strict=False)
        parts.append(pl.read_csv(path).with_columns(**{key: pl.lit(name) for key, name in study}))
    return pl.concat(parts).sort("n", maintain_order=True)


PUBLISHED, CURVES, DIFFERENCES = (
    read_published(),
    read_results("curves"),
    read_results("differences"),
)
PAIRED = CURVES.join(PUBLISHED, on=POINT, suffix="_published", maintain_order="left")


def each_curve(runs: pl.DataFrame) -> Iterator[tuple[str, str, pl.DataFrame]]:
    """The data's title, the representation and the rows of each curve that `runs` has."""
    for panel, name in product(PANELS, REPRESENTATIONS):
        if not (curve := runs.filter(**panel, representation=name)).is_empty():
            yield title(panel), name, curve


def title(panel: dict[str, str]) -> str:
    """Such as `Marathi upos`."""
    return f"{panel['language'].title()} {panel['task']}"


def bits(value: float, low: float, high: float) -> str:
    """A value with its interval."""
    return f"{value:z.2f} ({low:z.2f} to {high:z.2f})"


def coverage() -> Rows:
    """What has been run, what that took, and what is missing."""
    yield "Data", "`gp`", "CPU minutes", "`paper-mlp`", "CPU minutes", "Run with neither"
    for panel in PANELS:
        cells, ours = [], CURVES.filter(**panel)
        for agent, study in (("gp", "agent"), ("paper-mlp", "n")):
            runs = ours.filter(agent=agent)
            counts = [f"{name} ({len(curve)})" for _, name, curve in each_curve(runs)]
            seconds = runs.group_by(study).max()["study_cpu_seconds"].sum()
            cells += [", ".join(counts), f"{seconds / 60:.1f}"] if counts else ["**not run**", ""]
        names = set(PUBLISHED.filter(**panel)["representation"]) - set(ours["representation"])
        yield title(panel), *cells, ", ".join(sorted(names))


def replay() -> Rows:
    """How near paper-mlp comes to the published Bayesian MI."""
    yield "Data", "Vectors", "Sizes from 100 up", "Median distance", "Largest distance"
    for data, name, curve in each_curve(PAIRED.filter(pl.col("n") >= 100, agent="paper-mlp")):
        distance = (curve["bayesian_mi"] - curve["bayesian_mi_published"]).abs()
        yield data, name, len(curve), f"{distance.median():.3f}", f"{distance.max():.3f}"


def mbert() -> Rows:
    """The rows of `default_agent` for the one encoder that every language has."""
    return (
        (data, *cells)
        for data, vectors, *cells in default_agent()
        if vectors in ("Vectors", "mbert")
    )


def default_agent() -> Rows:
    """The conditional entropy of gp, against the published one."""
    yield (
        "Data",
        "Vectors",
        "Sizes at most 0.05 worse",
        "Mean gain",
        "Largest N",
        "`gp` there",
        "Published",
    )
    gain = pl.col("conditional_entropy_published") - pl.col("conditional_entropy")
    points = PAIRED.filter(agent="gp").with_columns(gain=gain)

    for data, name, curve in each_curve(points):
        last = curve.row(-1, named=True)
        ends = (
            f"{last[key]:.2f}" for key in ("conditional_entropy", "conditional_entropy_published")
        )
        within = f"{(curve['gain'] >= -0.05).sum()}/{len(curve)}"
        mean = f"{curve['gain'].mean():.2f}"
        yield data, name, within, mean, f"{last['n']:,}", *ends


def leads(pairs: list[tuple[dict[str, str], str, str]]) -> Rows:
    """Whether the first of each pair is clearly ahead under gp at most sizes."""
    yield "Data", "Difference", "Sizes ahead", "Sizes behind", "At the largest N", "Verdict"
    gp = DIFFERENCES.filter(agent="gp")
    turned = gp.with_columns(
        representation="other_representation",
        other_representation="representation",
        value=-pl.col("value"),
        low=-pl.col("high"),
        high=-pl.col("low"),
    )
    for panel, first, second in pairs:
        rows = pl.concat([gp, turned]).filter(
            **panel, representation=first, other_representation=second
        )
        cells = ["", "", "", "**not run**"]
        if not rows.is_empty():
            ahead, behind = rows["low"] > 0, rows["high"] < 0
            verdict = "holds" if ahead.mean() > 0.5 else "fails" if behind.mean() > 0.5 else "open"
            last = bits(*rows.select("value", "low", "high").row(-1))
            cells = [f"{ahead.sum()} of {len(rows)}", behind.sum(), last, verdict]
        yield title(panel), f"{first} − {second}", *cells


def albert() -> Rows:
    """ALBERT against the other encoders."""
    english = [panel for panel in PANELS if panel["language"] == "english"]
    return leads(list(product(english, ["albert"], ["mbert", "roberta"])))


def random_vectors() -> Rows:
    """Each encoder against random vectors."""
    return leads(
        [
            (panel, name, "random")
            for panel, name in product(PANELS, ("mbert", "albert", "roberta"))
            if name == "mbert" or panel["language"] == "english"
        ]
    )


def convergence() -> Rows:
    """The size at which gp on mbert first has 90% of the information that it ends with."""

    def size(curve: pl.DataFrame) -> Estimate:
        losses = [
            Estimate(-mi, -high, -low)
            for mi, low, high in curve["bayesian_mi", "low", "high"].rows()
        ]
        return sample_complexity(curve["n"].to_list(), losses, -0.9 * curve["bayesian_mi"][-1])

    def text(found: Estimate) -> str:
        high = "beyond the data" if found.high is None else f"{found.high:,}"
        return f"{found.value:,} ({found.low:,} to {high})"

    yield "Language", "Tags", "Arcs", "Verdict"
    for language in LANGUAGES:
        runs = CURVES.filter(agent="gp", language=language, representation="mbert")
        if runs["task"].n_unique() < len(TASKS):
            yield language.title(), "", "", "**not run**"
            continue
        tags, arcs = (size(runs.filter(task=task)) for task in TASKS)
        later = tags.high is not None and arcs.low > tags.high
        sooner = arcs.high is not None and tags.low > arcs.high
        verdict = "holds" if later else "fails" if sooner else "open"
        yield language.title(), text(tags), text(arcs), verdict


def negative() -> Rows:
    """The lowest information, published and under gp."""
    yield (
        "Data",
        "Vectors",
        "Lowest published",
        "Lowest of `gp`",
        "Sizes where `gp` is clearly below 0",
    )
    for data, name, curve in each_curve(PAIRED.filter(agent="gp")):
        lowest = curve["bayesian_mi", "low", "high"].row(curve["bayesian_mi"].arg_min())
        sizes = ", ".join(map(str, curve.filter(pl.col("high") < 0)["n"])) or "none"
        yield data, name, f"{curve['bayesian_mi_published'].min():.2f}", bits(*lowest), sizes


def fasttext() -> Rows:
    """Means over the published runs, whose spread over sizes and architectures is the interval."""
    yield (
        "Data",
        "fastText − mbert, from N = 100",
        "fastText − random, N = 100 to 1,000",
        "The same, last 5 sizes",
        "fastText, N up to 10",
        "First N above 0: fastText, mbert",
    )
    n, ours = pl.col("n"), pl.col("fasttext")
    for panel in PANELS:
        runs = PUBLISHED.filter(**panel).pivot("representation", index="n", values="bayesian_mi")
        columns = [
            (ours - pl.col("mbert")).filter(n >= 100),
            (ours - pl.col("random")).filter(n.is_between(100, 1000)),
            (ours - pl.col("random")).tail(5),
            ours.filter(n <= 10),
        ]
        means = (mean_of_repeats(runs.select(each).to_series().to_numpy()) for each in columns)
        firsts = ", ".join(
            str(runs["n"].filter(runs[name] > 0)[0]) for name in ("fasttext", "mbert")
        )
        yield title(panel), *(bits(each.value, each.low, each.high) for each in means), firsts


def main() -> None:
    """Draw the figures, and rewrite the page's tables."""
    for task in TASKS:
        draw_task(PUBLISHED, CURVES, task, DOCS / "figures" / f"probing-{task}.png")
    draw_smoothed(PUBLISHED, CURVES, DOCS / "figures" / "probing-smoothed.png")
    rewrite_page("methods/probing-paper.md", (replay, mbert))
    claims = (coverage, default_agent, albert, random_vectors, convergence, negative, fasttext)
    rewrite_page("../experiments/probing/claims.md", claims)


if __name__ == "__main__":
    main()
