"""Run docs/guides/certify.md as it is written. Banking77's public labels play the person.

Run: LINDLEY_DATA=FOLDER python -m experiments.certify.guide

It works in runs/guide, and skips the commands whose files are there.
"""

import re
import subprocess
from pathlib import Path

import polars as pl

from experiments.certify.bound import RESULTS
from experiments.files import DOCS, Rows, data_folder, rewrite_page, write_table

FOLDER = Path("runs/guide")


def script() -> list[str]:
    """The lines of the guide's shell blocks."""
    page = (DOCS / "guides/certify.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return "".join(blocks).replace("\\\n", "").splitlines()


def fill_in(path: Path, truth: pl.Series) -> None:
    """Label every row that has no label."""
    table = pl.read_csv(path, infer_schema=False)
    answers = truth.gather(table["row"].cast(pl.Int64))
    table.with_columns(pl.col("label").fill_null(answers)).write_csv(path)


def outcome() -> Rows:
    """The table of the manual."""
    table = pl.read_csv(RESULTS / "guide.csv")
    yield "Picked", "Checked", "Left for people", "By people in all", "By the model", "Wrong"
    n_picked, n_checked, n_left, n_model, n_wrong = table.row(0)
    counts = (n_picked, n_checked, n_left, n_people := n_picked + n_checked + n_left, n_model)
    yield *(f"{n:,}" for n in counts), f"{n_wrong:,} ({n_wrong / (n_people + n_model):.1%})"


def main() -> None:
    """Run the guide, and write guide.csv and its table in the manual."""
    banking = pl.read_csv(data_folder() / "texts" / "banking77.csv.gz")
    write_table(banking.select("text"), FOLDER / "questions.csv")
    variables, *lines = script()
    for line in lines:
        if not (FOLDER / (out := re.search(r"--out (\S+)", line)[1])).exists():
            print(f"\n$ {line}", flush=True)
            subprocess.run(["sh", "-c", f"{variables}\n{line}"], cwd=FOLDER, check=True)
        if "# then" in line:
            fill_in(FOLDER / out, banking["label"])

    final = pl.read_csv(FOLDER / "certified.csv")
    counts = {
        "picked": sum(len(pl.read_csv(path)) for path in FOLDER.glob("round*.csv")),
        "checked": len(pl.read_csv(FOLDER / "checks.csv")),
        "left": final["source"].null_count(),
        "by_model": len(final.filter(source="model")),
        "wrong": final["label"].ne_missing(banking["label"]).sum(),
    }
    write_table(pl.DataFrame(counts), RESULTS / "guide.csv")
    rewrite_page("guides/certify.md", [outcome])


if __name__ == "__main__":
    main()
