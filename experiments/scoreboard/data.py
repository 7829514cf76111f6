"""The scoreboard's data sets, as vectors that `lindley.embed` makes once."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from experiments.files import data_folder
from lindley.core.seeds import stream

_MINILM = "onnx:Xenova/all-MiniLM-L6-v2"
_BERT = "hf:google-bert/bert-base-multilingual-cased"
_MOST_SCORED = 4000


@dataclass(frozen=True)
class Task:
    """A data set under `LINDLEY_DATA`, and how it is read.

    Attributes:
        path: Its file or folder.
        rep: Its representation.
        tuning: Whether it is in the half that the agents' constants are chosen on.
        sizes: The numbers of labels.
        label: For a table, the column to predict; one of numbers is cut into quintiles.
    """

    path: str
    rep: str
    tuning: bool
    sizes: tuple[int, ...] = (20, 100, 500, 2500)
    label: str | None = None


TASKS = {
    "banking77": Task("texts/banking77.csv.gz", _MINILM, True, (100, 500, 2500, 10_003)),
    "trec": Task("texts/trec.csv.gz", _MINILM, True),
    "mnist-edges": Task("mnist.npz", "edges", True),
    "marathi-upos": Task("ud-2.6/UD_Marathi-UFAL", _BERT, True),
    "adult": Task("tables/adult.csv.gz", "raw", True, label="income"),
    "diamonds": Task("tables/diamonds.csv.gz", "raw", True, label="cut"),
    "agnews": Task("texts/agnews.csv.gz", _MINILM, False),
    "sst2": Task("texts/sst2.csv.gz", _MINILM, False),
    "sms-spam": Task("texts/sms-spam.csv.gz", _MINILM, False),
    "cifar10": Task("cifar10-dinov2.npz", "raw", False),
    "turkish-upos": Task("ud-2.6/UD_Turkish-IMST", _BERT, False),
    "california-housing": Task(
        "tables/california-housing.csv.gz", "raw", False, label="median_house_value"
    ),
}


def split(
    name: str, folder: Path, repeat: int, *, dev: bool
) -> tuple[lindley.Examples, lindley.Examples]:
    """The training rows in a random order of their groups, and the rows to score.

    With `dev`, those are the last training rows of that order, and the test split is not used.
    """
    if not (path := folder / f"{name}.npz").exists():
        _embed(TASKS[name], path)
    dataset = lindley.load(path)
    examples = lindley.Examples(
        np.asarray(dataset.items.values), dataset.labels, dataset.classes, dataset.groups
    )
    train, test = examples[dataset.train], examples[dataset.test]
    if not len(test):  # Data without a test split give up the same fifth in every repeat.
        is_test = stream(0, "scoreboard test").random(len(train)) < 0.2
        train, test = train[~is_test], train[is_test]
    groups, rng = train.groups, stream(repeat, "scoreboard")
    groups = np.arange(len(train)) if groups is None else groups
    train = replace(train, groups=groups)
    train = train[np.argsort(rng.permutation(groups.max() + 1)[groups], kind="stable")]
    if dev:
        n_dev = min(_MOST_SCORED, len(train) // 6)
        return train[:-n_dev], train[-n_dev:]
    return train, test[stream(0, "scoreboard rows").permutation(len(test))[:_MOST_SCORED]]


def _embed(task: Task, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    source = data_folder() / task.path
    if task.label is None:
        lindley.embed(source, rep=task.rep, out=path)
        return
    table = pl.read_csv(source, infer_schema_length=None)
    if table[task.label].dtype.is_numeric():
        table = table.with_columns(pl.col(task.label).qcut(5).cast(pl.String))
    lindley.embed(table, label=task.label, rep=task.rep, out=path)
