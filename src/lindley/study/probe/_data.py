"""The data of a study: for each label column, its examples and their representations."""

from collections.abc import Iterator, Sequence
from typing import Any

from lindley.core.digests import digest
from lindley.core.errors import InputError, collect_notices, muted_notices, notify
from lindley.core.seeds import stream
from lindley.datasets import (
    DataOptions,
    Dataset,
    Evaluation,
    Source,
    ignoring,
    load_evaluation,
    sources_of,
)
from lindley.representations import (
    Representation,
    RepresentationSpec,
    RepresentationSpecs,
    represent_all,
    represent_one,
)
from lindley.study.probe._presets import Procedure


def load_by_label(
    data: Source, options: DataOptions, procedure: Procedure, seed: int
) -> list[Evaluation]:
    """The data for each label column. No label column is an input for another."""

    def load(options: DataOptions) -> Evaluation:
        return load_evaluation(data, options, stream(seed, "split"), procedure.load)

    if procedure.preset and len(sources_of(options.get("test"))) > 1:
        raise InputError(f"The preset {procedure.preset} takes one test set; give one --test.")
    label = options.get("label")
    columns: list[Any] = list(dict.fromkeys(label)) if isinstance(label, list | tuple) else [label]
    if len(columns) < 2:
        return [load({**options, "label": next(iter(columns), None)})]

    loaded, notices = {}, {}
    for column in columns:
        others = [each for each in columns if each != column]
        with muted_notices(), collect_notices() as own:
            each = load(ignoring({**options, "label": column}, list(map(str, others))))
        loaded[each.dataset.task], notices[each.dataset.task] = each, own
    for task, own in notices.items():
        for notice in own:
            is_common = all(notice in others for others in notices.values())
            notify(notice if is_common else f"With the labels {task!r}: {notice}")
    return list(loaded.values())


def represent_by_label(
    datasets: Sequence[Dataset], rep: RepresentationSpecs, given: RepresentationSpec, **how: Any
) -> Iterator[tuple[list[Representation], Representation | None]]:
    """Each data set's representations and its `given` one, shared where they would be the same."""
    shared: dict[tuple[str, str], tuple[list[Representation], Representation | None]] = {}
    for dataset in datasets:
        # Vectors that were fitted to nothing serve any split of the same items.
        unfitted, own = ((dataset.items.digest, split) for split in ("", digest(dataset.train)))
        if (found := shared.get(unfitted) or shared.get(own)) is None:
            how["fit_on"] = dataset.train
            representations = represent_all(dataset, rep, **how)
            baseline = None if given is None else represent_one(dataset, given, **how)
            is_fitted = any(
                each and each.provenance["fitted"] for each in [baseline, *representations]
            )
            found = shared[own if is_fitted else unfitted] = representations, baseline
        yield found
