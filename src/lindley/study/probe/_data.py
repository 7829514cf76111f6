"""The data of a study: for each label column, its examples and their representations."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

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
from lindley.execution import Runtime
from lindley.representations import (
    Priors,
    Representation,
    RepresentationSpec,
    RepresentationSpecs,
    for_study,
    represent_all,
    represent_one,
)
from lindley.study.probe._presets import Procedure


class Represented(NamedTuple):
    """A data set's representations, and the baseline that they may be added to."""

    dataset: Dataset
    representations: list[Representation]
    given: Representation | None

    @property
    def provenance(self) -> dict[str, Mapping[str, Any]]:
        """Each representation's provenance, by name."""
        used = filter(None, [self.given, *self.representations])
        return {each.name: each.provenance for each in used}

    def with_each_of(self, priors: Priors, dataset: Dataset, device: str | None) -> "Represented":
        """Each representation alone, and then with each of the priors."""
        variants = [Priors(), *priors.each_alone()]
        found = [
            for_study(rep, each, dataset, device)
            for rep in self.representations
            for each in variants
        ]
        return self._replace(representations=found)

    def serves(self, dataset: Dataset) -> bool:
        """Whether another label column can have the same vectors."""
        is_fitted = any(each["fitted"] for each in self.provenance.values())
        return dataset.items.digest == self.dataset.items.digest and (
            not is_fitted or np.array_equal(dataset.train, self.dataset.train)
        )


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
    datasets: Sequence[Dataset],
    rep: RepresentationSpecs,
    given: RepresentationSpec,
    *,
    seed: int,
    runtime: Runtime,
) -> list[Represented]:
    """The representations of each data set, shared where they would be the same."""
    found: list[Represented] = []
    for dataset in datasets:
        same = next((each for each in found if each.serves(dataset)), None)
        how: dict[str, Any] = {"fit_on": dataset.train, "seed": seed, "runtime": runtime}
        found.append(
            same
            or Represented(
                dataset,
                represent_all(dataset, rep, **how),
                None if given is None else represent_one(dataset, given, **how),
            )
        )
    return found
