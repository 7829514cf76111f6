"""Adds to `samples/` whatever is missing there: `python tests/formats/write_samples.py`.

A sample stands for the files that users already have, so none is ever written again. A new format
or a new plain value gets a sample of its own, under a new name. The data are made up.
"""

import shutil
import tempfile
from contextlib import chdir, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import lindley
from lindley.agents.gp import _network, _panel, _settings
from lindley.labelling import workspace_of
from lindley.labelling.live import LiveSession, Request, open_answers
from lindley.models._file import FORMAT_VERSION
from lindley.store import write_run

SAMPLES = Path(__file__).parent / "samples"
RUNS = SAMPLES.parents[1] / "store" / "samples"
MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"
WITH_TEXT = {"types": "note=text"}
RARE_CLASS = pl.DataFrame({"row": [38], "label": ["newt"]})  # It makes `fit` calibrate again.
PRIORS = {
    "classes": {"bird": "wing nest", "fish": "reef cod"},
    "prior": pl.DataFrame({"row": range(9), "predicted": ["bird", "fish", "insect"] * 3}),
}
TAGS = {
    "classes": {"bird": "wing nest", "fish": "reef cod", "insect": "hive bee", "wet": "reef"},
    "label_type": "tags",
    "labels": pl.DataFrame({"row": [30, 31, 32], "label": ["[]", "fish;wet", "insect"]}),
}

# By name: the data, in `samples/data`, and how to fit. Those named `torch-` need it to predict.
MODELS = {
    "table-gp": ("animals.csv", WITH_TEXT),
    "table-cells": ("animals.csv", {"agent": lindley.GP(exact_limit=16, n_landmarks=8)}),
    "table-numbers": ("animals.csv", {"label": "weight", "ignore": "note", "rep": "pca:3"}),
    "table-layout": ("animals.csv", {"agent": "linear", "ignore": "note"}),
    "table-hashes": ("animals.csv", {"types": "note=text,weight=category"}),
    "texts-random": ("tickets.csv", {"rep": "random:6", "agent": "linear"}),
    "texts-priors": ("tickets.csv", {"rep": "tfidf", "agent": "linear", **PRIORS}),
    "texts-tags": ("tickets.csv", {"rep": "tfidf", "agent": "linear", **TAGS}),
    "texts-combinations": ("tickets.csv", {}),  # Written by release 0.1.0, which had no tags.
    "texts-vectors": ("tickets.csv", {"rep": "vectors:words.vec", "agent": "linear"}),
    "pairs-random": ("animals.csv", {"rep": "random:2", "text": "note,home", "agent": "linear"}),
    "arcs-tfidf": ("words.conllu", {"rep": "tfidf", "task": "deprel", "agent": "linear"}),
    "array-raw": ("sizes.npz", {"agent": "linear", "labels": RARE_CLASS}),
    "array-as-if-large": ("sizes.npz", {}),
    "images-raw": ("images", {"agent": "linear"}),
    "images-edges": ("images", {"rep": "edges", "agent": "linear"}),
    "torch-network": ("sizes.npz", {"agent": "small network"}),
    "torch-minilm": ("animals.csv", {"rep": f"{MINILM}@1", "agent": "linear", **WITH_TEXT}),
}


def answers(model, data):
    """What a model says of each row: probabilities, or a value with its interval; any novelty."""
    novelty = [model.novelty(data)] if model._novelty else []
    if model.classes:
        return np.c_[model.predict_proba(data), *novelty]
    return np.c_[model.predict(data), model.predict_interval(data), *novelty]


@contextmanager
def _as_if_large():
    """Give 30 labels the network that `gp` has beyond 20,000, whose file would take megabytes."""
    with (
        patch.object(_settings, "Network", partial(_network.Network, fewest=0)),
        patch.multiple(_network, _WIDTH=8, _EPOCHS=3000),
        patch.multiple(_panel, _LARGEST_BLOCK=5, MOST_LEFT_OUT=15),
    ):
        yield


def _write_model(path, data, options):
    if options.get("agent") == "small network":
        from lindley.agents.networks import DropoutMLP

        options = options | {"agent": DropoutMLP(hidden=(4,), steps=100, learning_rate=0.03)}
    with _as_if_large() if path.stem.endswith("as-if-large") else nullcontext():
        lindley.fit(data, out="model.lindley", force=True, progress=False, **options)
    shutil.copy("model.lindley", path)
    expected = answers(lindley.load_model(path), data)
    np.savetxt(path.with_suffix(".txt"), expected, fmt="%.5g")


def _write_labelling_files(folder):
    """The way from a pool to certified labels, with each file as Lindley leaves it."""
    quiet = {"progress": False}
    for tasks in ("tasks.json", "tasks.jsonl"):
        lindley.select("tickets.csv", budget=3, out=folder / "picks.csv", tasks=folder / tasks)
    lindley.select("animals.csv", budget=3, out=folder / "picks-table.csv", **quiet)
    lindley.select("sizes.npz", budget=3, out=folder / "picks-array.csv", **quiet)
    lindley.audit("tickets.csv", out=folder / "audit.csv", **quiet)
    predictions, checks = folder / "predictions.csv", folder / "checks.csv"
    model = lindley.fit("tickets.csv", **quiet)
    lindley.predict(model, "tickets.csv", probabilities=True, out=predictions, **quiet)
    lindley.certify(predictions, max_error=0.3, budget=15, out=checks)
    lindley.certify(predictions, max_error=0.3, labels=filled(checks), out=folder / "certified.csv")


def _write_page_files(folder):
    """What the labelling page keeps: an answer, a skipped row, a review, and a check."""
    with open_answers("labels.csv", ()) as file:
        session = LiveSession(file, workspace_of(lindley.Session("tickets.csv", progress=False)))
        for row, label in ((30, "bird"), (31, ""), (6, "bird")):
            session.answer(Request("", str(row)), row, label, version="", is_review=row == 6)
        session.start_check(Request("", "check"), 0.1, 5, "")
    folder.mkdir()
    for name in ("labels.csv", "labels.check.npz"):
        shutil.copy(name, folder)
    np.savetxt(folder / "rows-to-check.txt", session.check.positions, fmt="%d")


def filled(path):
    """A file of picks or checks with the true labels, which follow from the rows."""
    table = pl.read_csv(path, infer_schema=False)
    return table.with_columns(label=pl.Series([true_label(int(row)) for row in table["row"]]))


def true_label(row):
    return ("bird", "fish", "insect")[row % 3]


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(SAMPLES / "data", ".", dirs_exist_ok=True)
        for name, (data, options) in MODELS.items():
            if not any(SAMPLES.glob(f"models-*/{name}.lindley")):
                path = SAMPLES / f"models-{FORMAT_VERSION}" / f"{name}.lindley"
                path.parent.mkdir(exist_ok=True)
                _write_model(path, data, options)
        if not (SAMPLES / "labelling-1").exists():
            _write_labelling_files(SAMPLES / "labelling-1")
        if not (SAMPLES / "page-1").exists():
            _write_page_files(SAMPLES / "page-1")
        if not (RUNS / "forecast-1").exists():
            run = lindley.forecast("tickets.csv", rep=["tfidf", "random:6"], progress=False).run
            write_run(run, RUNS / "forecast-1")


if __name__ == "__main__":
    main()
