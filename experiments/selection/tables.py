"""Write the stored results into the tables of docs/methods/selection.md.

Run: python -m experiments.selection.tables
"""

import polars as pl

from experiments.files import Rows, rewrite_page
from experiments.selection.data import ROUNDS, table_path
from experiments.selection.run import IMAGES, STUDIES, TARGETS
from lindley.selection import LABEL_AWARE

_NAMES = {
    "banking77": "Banking77",
    "agnews": "AG News",
    "mnist-edges": "MNIST",
    "cifar10": "CIFAR-10",
    "trec": "TREC",
    "sst2": "SST-2",
}
_BEYOND_THE_BUDGET = 10**9


def to_label() -> Rows:
    """`variance` on six data sets."""
    yield "Data", "Labels", "`uniform`", "`variance`"
    for name, title in _NAMES.items():
        runs = (_trials("label", name, method) for method in ("uniform", "variance"))
        sizes = ROUNDS[name][1]
        yield title, " / ".join(map(str, sizes)), *(_by_size(each, sizes) for each in runs)


def peers() -> Rows:
    """The picks alone, as means over the trials and sizes."""
    yield "Method", *_NAMES.values(), "Mean"
    table = pl.read_csv(table_path("peers"))
    for shown in ("`uniform`", "`variance`", "MaxHerding", "TypiClust"):
        runs = table.filter(method=shown.strip("`"))
        yield shown, *(_percent(runs.filter(data=name)) for name in _NAMES), _percent(runs)


def to_keep() -> Rows:
    """`lift`, when some labels are wrong."""
    yield "Data", "Method", "20 / 50 / 100 labels", "Wrong picks", "Labels for 90% / 95%"
    for name in IMAGES:
        for method in ("uniform", *STUDIES["keep"].methods):
            runs = _trials("keep", name, method)
            needed = " / ".join(_median_needed(runs, target) for target in TARGETS)
            cells = _by_size(runs, ROUNDS[name][1]), f"{runs['wrong'].mean():.1%}"
            yield _NAMES[name], f"`{method}`", *cells, needed if name == "mnist-edges" else ""


def all_methods() -> Rows:
    """Every method, on the same trials."""
    yield "Method", *(f"{_NAMES[name]}, 50 / 100 labels" for name in IMAGES)
    for method in ("uniform", *STUDIES["methods"].methods):
        cells = (_by_size(_trials("methods", name, method), (50, 100)) for name in IMAGES)
        yield f"`{method}`" + " †" * (method in LABEL_AWARE), *cells


def _trials(study: str, name: str, method: str) -> pl.DataFrame:
    table = pl.read_csv(table_path("trials"), infer_schema_length=None)
    return table.filter(study=study, data=name, method=method)


def _percent(runs: pl.DataFrame) -> str:
    return f"{100 * runs['accuracy'].mean():.1f}"


def _by_size(runs: pl.DataFrame, sizes: tuple[int, ...]) -> str:
    return " / ".join(_percent(runs.filter(n=n)) for n in sizes)


def _median_needed(runs: pl.DataFrame, target: float) -> str:
    median = runs[f"labels_for_{target:.0%}"].fill_null(_BEYOND_THE_BUDGET).median()
    return f"{median:.0f}" if median <= runs["n"].max() else f"over {runs['n'].max()}"


if __name__ == "__main__":
    rewrite_page("methods/selection.md", [to_label, peers, to_keep, all_methods])
