"""The experiment of Kirsch & Gal 2021, with `lift` beside their methods.

Run: LINDLEY_DATA=FOLDER python -m experiments.coreset.run [--full] [--device cuda] [STUDY...]

The folder holds mnist.npz and cifar10-dinov2.npz, or for --full the folder cifar10-images. Each
finished study is written to results/, and what is there is not run again; an unfinished one goes
on from the cache. compare.py draws them, and also needs published/mnist.csv. Other processors round
differently, and give other curves.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import polars as pl

import lindley
from experiments.files import data_folder, write_table
from lindley.agents.networks import DropoutMLP, LeNet

RESULTS = Path(__file__).with_name("results")
STUDIES = {
    "cleaned-csd": {"method": "csd", "clean": True},
    "cleaned-bald": {"method": "bald", "clean": True},
    "cleaned-batchcsd": {"method": "batchcsd", "clean": True, "batch_size": 5},
    "raw-csd": {"method": "csd"},
    "raw-bald": {"method": "bald"},
    "raw-lift": {"method": "lift", "batch_size": 10},
    "cifar-csd": {"method": "csd", "clean": True},
    "cifar-bald": {"method": "bald", "clean": True},
    "cifar-lift": {"method": "lift", "clean": True, "batch_size": 10},
}
WITH_PICKS = ("raw-csd", "raw-bald", "raw-lift", "cleaned-batchcsd")
# The paper's training for the first fit, and from there a warm start.
WARM = {"steps": 120 * 16, "epochs": 0, "patience": 20 * 16, "warm_steps": 12}
CANDIDATES = {"csd": 1000, "bald": 1000, "batchcsd": 2500, "lift": 10_000}
LABELS_BETWEEN_TESTS = 10


def settings(name: str, *, full: bool, device: str) -> dict[str, Any]:
    """The arguments of `simulate` for one study: the paper's, or those that two cores can bear."""
    study, is_cifar = STUDIES[name], name.startswith("cifar")
    if full:
        data, agent = ("cifar10-images", "resnet18") if is_cifar else ("mnist.npz", "lenet")
        return study | {"data": data_folder() / data, "agent": agent, "budget": 300}
    return study | {
        "data": data_folder() / ("cifar10-dinov2.npz" if is_cifar else "mnist.npz"),
        "agent": (DropoutMLP if is_cifar else LeNet)(**WARM, device=device),
        "budget": 180,
        "every": LABELS_BETWEEN_TESTS // study.get("batch_size", 1),
        "draws": 24,
        "candidates": CANDIDATES[study["method"]],
    }


def complete(name: str, options: argparse.Namespace) -> None:
    """Run one study, unless its table has as many trials as are asked for."""
    folder = RESULTS / ("full" if options.full else "scaled")
    path, trials = folder / f"{name}_curves.csv", options.trials or (5 if options.full else 3)
    saved = pl.read_csv(path) if path.exists() else None
    if saved is not None and saved["trial"].n_unique() >= trials:
        return
    print(name, flush=True)
    start = time.process_time() - (0 if saved is None else saved["study_cpu_seconds"][0])
    study = settings(name, full=options.full, device=options.device)
    result = lindley.simulate(
        **study, preset="kirsch2021", trials=trials, unit="nats", device=options.device
    )
    picks = result.table("picks").filter(method=study["method"]).select("trial", "row", "score")
    tables = {}
    if name in WITH_PICKS:
        tables[f"{name}_picks"] = picks.with_columns(draws=result.run.settings["draws"])
    if name.startswith("cleaned"):
        tables["cleaned_dropped"] = result.table("dropped").filter(trial=0)[["row"]]
    seconds = round(time.process_time() - start)
    curves = result.curves.select("method", "trial", "n", "accuracy")
    tables[path.stem] = curves.with_columns(study_cpu_seconds=seconds)
    for stem, table in tables.items():  # The curves come last, since they mark the study as done.
        write_table(table, folder / f"{stem}.csv")


def main() -> None:
    """Complete the studies that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--full", action="store_true", help="run the paper's protocol")
    parser.add_argument("--device", default="cpu", help="where the networks run, such as cuda")
    parser.add_argument("--trials", type=int, help="by default 3, or 5 with --full")
    options = parser.parse_args()
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"unknown studies: {', '.join(sorted(unknown))}")
    for name in options.studies or STUDIES:
        complete(name, options)


if __name__ == "__main__":
    main()
