"""`lindley.predict`: a table of a model's predictions for new rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError
from lindley.core.files import StrPath
from lindley.core.limits import require_memory
from lindley.core.options import documents_options
from lindley.datasets import DataOptions, Dataset, Source, describe
from lindley.execution import Runtime, Scheduler
from lindley.labelling import PriorSpecs, label_sources, read_guesses, row_digests, setting_aside
from lindley.models import (
    Model,
    answer_columns,
    load_model,
    on_device,
    predictions_of,
    read_for,
)
from lindley.store import claim, csv_path, write_csv


@documents_options
def predict(
    model: Model | StrPath,
    data: Source,
    *,
    prior: PriorSpecs = None,
    probabilities: bool = False,
    allow_shift: bool = False,
    out: StrPath | None = None,
    device: str | None = None,
    jobs: int = 1,
    scheduler: Scheduler | None = None,
    force: bool = False,
    progress: bool = True,
    **data_options: Unpack[DataOptions],
) -> pl.DataFrame:
    """`row, id, predicted, confidence, novelty` and the content of each example, in any split.

    For numbers, `low` and `high` take the place of `confidence`: the ends of a 95% interval. For
    tags, `predicted` is a JSON list, and `confidence` is the chance that all of it is right.

    Args:
        model: What `fit` returned, or its file.
        data: Whatever `lindley.load` takes. Columns are matched by name.
        prior: The guesses for these rows, for a model that was fitted with priors. Columns that
            have the same names as in training are found without it.
        probabilities: Add a column `p_CLASS` for each class or tag.
        allow_shift: Predict even if most of a column is unlike what training saw.
        out: A CSV file for the table.
    """
    read = [model, data, data_options.get("test"), *label_sources(prior)]
    if out is not None:
        _claim(out, read, force=force)
    model = on_device(model if isinstance(model, Model) else load_model(model), device)
    if probabilities and not model.classes:
        raise InputError("A model of numbers has no probabilities. Leave out --probabilities.")
    dataset = read_for(
        model, data, setting_aside(prior, data, data_options), allow_shift=allow_shift
    )
    shown = model.classes if probabilities else ()
    require_memory(
        4 * len(dataset) * len(shown),
        f"Holding the probabilities of {len(shown):,} classes for {len(dataset):,} rows",
        "Leave out --probabilities, or predict the data in parts.",
    )
    parts = []
    with Runtime(device, jobs, scheduler, progress) as runtime:
        chunks = predictions_of(model, dataset, runtime, read_guesses(prior, dataset))
        with runtime.bar("Predicting", len(dataset)) as advance:
            for chunk in chunks:
                examples, _, predicted = chunk
                answers = answer_columns(model, chunk)
                by_class = map(pl.Series, (f"p_{name}" for name in shown), predicted.T.astype("f4"))
                parts.append(predictions_table(dataset, examples, answers, list(by_class)))
                advance(len(examples))
    table = pl.concat(parts, rechunk=False)
    if out is not None:  # claimed again, since labels may have been saved there meanwhile
        write_csv(table, _claim(out, read, force=force), for_spreadsheet=True)
    return table


def predictions_table(
    dataset: Dataset, examples: Ints, answers: list[pl.Series], last: Sequence[pl.Series] = ()
) -> pl.DataFrame:
    """The lines for some examples. `certify` needs their digests, and any labels that they have."""
    described, taken = describe(dataset, examples), {each.name for each in last}
    content = described.drop("row", "id", "label")
    content = content.rename(lambda name: f"data_{name}" if name in taken else name)
    given = [described["label"].alias("given")] if dataset.classes else []
    digests = row_digests(dataset, examples)
    return pl.DataFrame(
        [described["row"], described["id"], *answers, *content, *last, digests, *given]
    )


def _claim(out: StrPath, inputs: list[object], *, force: bool) -> Path:
    return claim(csv_path(out, "The predictions"), inputs, force=force)
