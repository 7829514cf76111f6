"""The experiment of Pimentel & Cotterell 2021, with their agent and with gp.

Run: LINDLEY_DATA=FOLDER python -m experiments.probing.run [--full] [--device cuda]

docs/methods/probing-paper.md describes the folder. Each finished study is added to the tables in
results/, and what is there is not run again. compare.py draws them.
"""

import argparse
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import polars as pl

import lindley
from experiments.files import data_folder, write_table
from lindley.agents.networks import Architecture, PaperMLP
from lindley.datasets import load_pimentel2021

RESULTS = Path(__file__).with_name("results")
# From the cheapest to the dearest, with the code that names each language's fastText file.
LANGUAGES = {
    "marathi": ("UD_Marathi-UFAL", "mr"),
    "turkish": ("UD_Turkish-IMST", "tr"),
    "basque": ("UD_Basque-BDT", "eu"),
    "english": ("UD_English-EWT", "en"),
}
TASKS = ("upos", "deprel")
AGENTS = ("gp", "paper-mlp")
MODELS = {
    "mbert": "hf:google-bert/bert-base-multilingual-cased",
    "albert": "hf:albert/albert-base-v2",
    "roberta": "hf:FacebookAI/roberta-base",
}
REPRESENTATIONS = (*MODELS, "fasttext", "random")
HEADLINE = ("entropy", "conditional_entropy", "bayesian_mi", "accuracy")
# Without --full, paper-mlp runs on mbert alone, at every so many sizes of these.
SCALED = {("marathi", "upos"): 1, ("marathi", "deprel"): 1, ("english", "upos"): 7}


def read_published() -> pl.DataFrame:
    """The authors' 1,400 runs, by rising size."""
    return pl.read_csv(data_folder() / "published" / "probing.csv").sort("n", maintain_order=True)


def studies(
    agent: str, language: str, task: str, options: argparse.Namespace
) -> Iterator[tuple[list[int], list[str]]]:
    """The sizes and representations of each call of `probe`."""
    runs = read_published().filter(language=language, task=task)
    names = [name for name in options.rep if name in runs["representation"]]
    names = [name for name in names if is_at_hand(name, options)]
    every = options.every or 1
    if agent == "paper-mlp" and not options.full:
        names = [name for name in names if name == "mbert" and (language, task) in SCALED]
        every = options.every or SCALED.get((language, task), 1)
    if not names:
        return
    n_train = len(load_pimentel2021(treebank(language), task=task).train)
    sizes = runs.filter(pl.col("n") <= n_train)["n"].unique().sort().to_list()
    if agent == "gp":  # It shares its work between sizes.
        yield sizes, names
    else:
        yield from (([n], names) for n in sorted(sizes[::-every]))


def is_at_hand(name: str, options: argparse.Namespace) -> bool:
    """Whether a representation can be run: fastText needs the user's own files."""
    return name != "fasttext" or options.fasttext is not None


def treebank(language: str) -> Path:
    """The folder of a language's CoNLL-U files."""
    return data_folder() / "ud-2.6" / LANGUAGES[language][0]


def vectors_file(folder: Path, language: str, model: str) -> Path:
    """Where vectors.py puts a model's vectors of a treebank."""
    return folder / f"{language}-{model}.npy"


def measure(
    agent: str,
    language: str,
    task: str,
    sizes: list[int],
    names: list[str],
    options: argparse.Namespace,
) -> dict[str, pl.DataFrame]:
    """One study, as its curves and its paired differences."""
    runs = read_published().filter(language=language, task=task, representation="random")
    learner, width = agent, int(runs["dim"].median())
    if agent == "paper-mlp":
        run = runs.row(by_predicate=pl.col("n") == sizes[0], named=True)
        hidden = (run["hidden_size"], run["hidden_size"] // 2)[: run["hidden_layers"]]
        architecture, width = Architecture(hidden, run["dropout"]), run["dim"]
        learner = PaperMLP(architecture=architecture, device=options.device or "cpu")
    specs = MODELS | {
        "fasttext": f"vectors:{options.fasttext}/cc.{LANGUAGES[language][1]}.300.bin",
        "random": f"random:{width}",
    }
    if options.vectors:
        files = {name: vectors_file(options.vectors, language, name) for name in MODELS}
        specs |= {name: str(path) for name, path in files.items() if path.exists()}
    result = lindley.probe(
        treebank(language),
        task=task,
        rep={name: specs[name] for name in names},
        agent=learner,
        sizes=sizes,
        preset="pimentel2021",
        device=options.device,
    )
    band = result.table("bands").filter(measure="bayesian_mi")
    curves = result.curves.select("representation", "n", *HEADLINE).join(
        band.select("representation", "n", "low", "high"), on=["representation", "n"]
    )
    return {
        "curves": curves.with_columns(n_train=result.run.data["n_train"]),
        "differences": result.table("differences").drop("agent", "other_agent"),
    }


def add_rows(path: Path, rows: pl.DataFrame, keys: list[str]) -> None:
    """Write `rows` into a table, in place of those with the same keys."""
    if rows.is_empty():
        return
    if path.exists():
        rows = pl.concat([pl.read_csv(path, schema=rows.schema), rows])
    write_table(rows.unique(keys, keep="last").sort(keys), path)


def complete(agent: str, language: str, task: str, options: argparse.Namespace) -> None:
    """Run whatever the tables lack of one agent on one treebank and task."""
    stem = f"{agent}_{language}_{task}"
    path = RESULTS / f"{stem}_curves.csv"
    for sizes, names in studies(agent, language, task, options):
        saved = pl.read_csv(path).to_dicts() if path.exists() else []
        saved = [row for row in saved if row["n"] in sizes]
        if {(row["representation"], row["n"]) for row in saved} >= set(product(names, sizes)):
            continue
        # Earlier representations come along, from the cache, so that all differences are paired.
        wanted = {*names, *(row["representation"] for row in saved)}
        names = [name for name in REPRESENTATIONS if name in wanted and is_at_hand(name, options)]
        print(agent, language, task, *names, f"up to N = {sizes[-1]:,}", flush=True)
        start = time.process_time() - max((row["study_cpu_seconds"] for row in saved), default=0)
        tables = measure(agent, language, task, sizes, names, options)
        keys = ["representation", "other_representation", "n"]
        add_rows(RESULTS / f"{stem}_differences.csv", tables["differences"], keys)
        curves = tables["curves"].with_columns(study_cpu_seconds=round(time.process_time() - start))
        add_rows(path, curves, ["representation", "n"])


def main() -> None:
    """Complete the part of the experiment that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true", help="run paper-mlp everywhere")
    parser.add_argument("--device", help="where encoders and paper-mlp run, such as cuda")
    parser.add_argument("--fasttext", metavar="FOLDER", help="holds cc.LANGUAGE.300.bin")
    parser.add_argument("--vectors", type=Path, metavar="FOLDER", help="holds files of vectors.py")
    parser.add_argument("--every", type=int, metavar="K", help="run paper-mlp at every Kth size")
    parts = {"agent": AGENTS, "language": [*LANGUAGES], "task": TASKS, "rep": REPRESENTATIONS}
    for flag, choices in parts.items():
        parser.add_argument(f"--{flag}", nargs="+", choices=choices, default=choices)
    options = parser.parse_args()
    if options.every is not None and options.every < 1:
        parser.error("--every needs a whole number from 1 up")
    for agent, language, task in product(options.agent, options.language, options.task):
        complete(agent, language, task, options)


if __name__ == "__main__":
    main()
