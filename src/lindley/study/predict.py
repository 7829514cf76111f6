"""`lindley.predict`: a table of a model's predictions for new rows."""

from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.files import StrPath
from lindley.core.limits import require_memory
from lindley.datasets import DataOptions, Dataset, Source, describe
from lindley.execution import Runtime, Scheduler
from lindley.models import Model, load_model, on_device, predictions_of, read_for
from lindley.store import claim, csv_path, write_csv


def predict(
    model: Model | StrPath,
    data: Source,
    *,
    probabilities: bool = False,
    out: StrPath | None = None,
    device: str | None = None,
    jobs: int = 1,
    scheduler: Scheduler | None = None,
    force: bool = False,
    progress: bool = True,
    **data_options: Unpack[DataOptions],
) -> pl.DataFrame:
    """`row, id, predicted, confidence` and the content of every example, whatever its split.

    For numbers, `low` and `high` take the place of `confidence`: the ends of a 95% interval.

    Args:
        model: What `fit` returned, or its file.
        data: Whatever `lindley.load` takes. Columns are matched by name, and labels are not read.
        probabilities: Add a column `p_CLASS` for each class.
        out: A CSV file for the table.
        device: Where encoders and networks run, such as `cuda`.
        jobs: How many processes share an encoder's work on this machine.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`, for that work.
        force: Replace a file at `out`, unless it holds picks or labels.
        progress: Show progress bars.
        **data_options: How to read `data`, where it differs from the training data.
    """
    read = [model, data, data_options.get("test")]
    if out is not None:
        _claim(out, read, force=force)
    model = on_device(model if isinstance(model, Model) else load_model(model), device)
    if probabilities and not model.classes:
        raise InputError("--probabilities needs classes, and this model predicts numbers.")
    dataset, shown = read_for(model, data, data_options), model.classes if probabilities else ()
    require_memory(
        4 * len(dataset) * len(shown),
        f"Holding the probabilities of {len(shown):,} classes for {len(dataset):,} rows",
        "Leave out --probabilities, or predict the data in parts.",
    )
    parts = []
    with Runtime(device, jobs, scheduler, progress) as runtime:
        chunks = predictions_of(model, dataset, runtime)
        with runtime.bar("Predicting", len(dataset)) as advance:
            for examples, predicted in chunks:
                parts.append(predictions_table(dataset, examples, predicted, model.classes, shown))
                advance(len(examples))
    table = pl.concat(parts, rechunk=False)
    if out is not None:  # claimed again, since labels may have been saved there meanwhile
        write_csv(table, _claim(out, read, force=force), for_spreadsheet=True)
    return table


def predictions_table(
    dataset: Dataset,
    examples: Ints,
    predicted: Floats,
    classes: tuple[str, ...],
    shown: tuple[str, ...] = (),
) -> pl.DataFrame:
    """The lines for some examples, with a column of probabilities for each class `shown`."""
    if classes:
        guesses = pl.Series("predicted", classes).gather(predicted.argmax(axis=1))
        predicted = predicted.astype(np.float32)
        answers = [guesses, pl.Series("confidence", predicted.max(axis=1))]
    else:
        answers = list(map(pl.Series, ("predicted", "low", "high"), predicted.T))
    names = [f"p_{name}" for name in shown]
    described, taken = describe(dataset, examples), set(names)
    content = described.drop("row", "id", "label")
    content = content.rename(lambda name: f"data_{name}" if name in taken else name)
    probabilities = map(pl.Series, names, predicted.T)
    return pl.DataFrame([described["row"], described["id"], *answers, *content, *probabilities])


def _claim(out: StrPath, inputs: list[object], *, force: bool) -> Path:
    return claim(csv_path(out, "The predictions"), inputs, force=force)
