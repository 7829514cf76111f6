"""Compare the default for texts with `tfidf`, for docs/reference/representations.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.texts.run

Results are kept beside this file, and only missing ones are computed.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import lindley
from experiments.files import Rows, data_folder, rewrite_page, write_table

_SETS = {"Banking77": "banking77", "AG News": "agnews", "TREC": "trec", "SST-2": "sst2"}
_REPRESENTATIONS = {"`tfidf`": "tfidf", "`text`": "text"}
_SIZES, _MOST_ROWS = (50, 100, 300), 3000
_RESULTS = Path(__file__).with_name("results.csv")


def tasks() -> Iterator[tuple[str, str, pl.DataFrame]]:
    """The row of the table that each task counts towards, its name, and its data."""
    for title, name in _SETS.items():
        yield title, name, pl.read_csv(data_folder() / "texts" / f"{name}.csv.gz")
    turkish = pl.DataFrame(row for split in ("train", "test") for row in _turkish(split))
    for label in ("tense", "first_person", "negation"):
        yield "Turkish", label, turkish.select("text", "split", label=label)


def _turkish(split: str) -> Iterator[dict[str, str]]:
    """Each sentence, with the tense of its root, and whether any word has each of two features."""
    path = data_folder() / "ud-2.6" / "UD_Turkish-IMST" / f"tr_imst-ud-{split}.conllu"
    for sentence in path.read_text(encoding="utf-8").strip().split("\n\n"):
        words = [line.split("\t") for line in sentence.splitlines() if not line.startswith("#")]
        of_root = next(word[5] for word in words if word[6] == "0").split("|")
        tenses = (each for each in ("Past", "Pres") if f"Tense={each}" in of_root)
        yield {
            "text": sentence.partition("# text = ")[2].partition("\n")[0],
            "split": split,
            "tense": next(tenses, "other"),
            "first_person": "yes" if "Person=1" in sentence else "no",
            "negation": "yes" if "Polarity=Neg" in sentence else "no",
        }


def measure(data: pl.DataFrame, rep: str) -> pl.DataFrame:
    """The mean accuracy of each method at each size."""
    data = data.filter(pl.int_range(pl.len()).shuffle(seed=0).over("split") < _MOST_ROWS)
    result = lindley.simulate(
        data, rep=rep, method="variance", budget=_SIZES[-1], batch_size=_SIZES[0], progress=False
    )
    by_size = result.curves.group_by("method", "n", maintain_order=True)
    return by_size.agg(pl.col("accuracy").mean())


def blocks() -> Rows:
    """The accuracy after picks."""
    picked = pl.read_csv(_RESULTS).filter(method="variance")
    yield "Data", *_REPRESENTATIONS
    for (title,), own in picked.group_by("data", maintain_order=True):
        means = [
            [own.filter(rep=rep, n=n)["accuracy"].mean() for n in _SIZES]
            for rep in _REPRESENTATIONS.values()
        ]
        yield title, *(" / ".join(f"{100 * mean:.1f}" for mean in each) for each in means)


def main() -> None:
    """Compute what is missing, and rewrite the table."""
    warnings.simplefilter("ignore", lindley.LindleyWarning)
    parts = [pl.read_csv(_RESULTS)] if _RESULTS.exists() else []
    for title, name, data in tasks():
        for rep in _REPRESENTATIONS.values():
            if not any(len(part.filter(task=name, rep=rep)) for part in parts):
                keys = pl.DataFrame({"data": title, "task": name, "rep": rep})
                parts.append(keys.join(measure(data, rep), how="cross"))
                write_table(pl.concat(parts, how="vertical_relaxed"), _RESULTS)
    rewrite_page("reference/representations.md", [blocks])


if __name__ == "__main__":
    main()
