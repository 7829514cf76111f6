"""From the specs that users write to representations."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from numpy.typing import NDArray

from lindley import encoders
from lindley.core.arrays import Ints
from lindley.core.errors import InputError
from lindley.core.files import StrPath
from lindley.core.items import Pairs, Sentences, Table, Texts
from lindley.datasets import Dataset
from lindley.encoders import TEXT, huggingface
from lindley.execution import Runtime
from lindley.representations._composed import beside, paired, reduced
from lindley.representations._extraction import represent_by_model
from lindley.representations._fitted import represent_built_in
from lindley.representations._given import file_in, represent_given
from lindley.representations._representation import Representation

_LANGUAGE_SAMPLE = 1000

RepresentationSpec: TypeAlias = StrPath | NDArray[Any] | Callable[[Any], Any] | None
"""A spec such as `pca:50`, an array or its file, a function, or None for the data's default."""

RepresentationSpecs: TypeAlias = (
    RepresentationSpec | Sequence[RepresentationSpec] | Mapping[str, RepresentationSpec]
)


def represent(
    dataset: Dataset,
    spec: RepresentationSpec,
    *,
    fit_on: Ints,
    seed: int,
    runtime: Runtime,
    name: str | None = None,
) -> list[Representation]:
    """The representations that `spec` stands for: one, or one for each layer that it names.

    Label-free steps are fitted on the examples `fit_on` alone. No vector is computed yet, except
    by a function, since nothing but its result says what it does.
    """
    if spec is not None and (not isinstance(spec, str) or file_in(spec)):
        return represent_given(dataset, spec, name)
    items, of = dataset.items, partial(represent, fit_on=fit_on, seed=seed, runtime=runtime)
    spec = encoders.default_spec(items) if spec is None else spec
    if spec == TEXT and isinstance(items, Texts | Pairs):
        if not huggingface.has_default(progress=runtime.progress):
            return of(dataset, "tfidf", name=name)
        (pretrained,), (terms,) = of(dataset, huggingface.DEFAULT_SPEC), of(dataset, "tfidf")
        rows = dataset.item_rows[fit_on[:: len(fit_on) // _LANGUAGE_SAMPLE + 1]].ravel()
        # The labels would show which block matters more, but not before the first picks.
        is_known = huggingface.default_knows_language(_texts_in(items, rows))
        minor = [pretrained.width, None] if is_known else [0, pretrained.width]
        own = {"spec": TEXT, "model": pretrained.provenance["spec"], "minor_block": minor}
        both = beside(pretrained, terms)
        return [replace(both, name=name or TEXT, provenance={**both.provenance, **own})]
    if isinstance(items, Pairs):
        texts, positions = encoders.texts_of_pairs(items)
        single = replace(dataset, items=texts, item_rows=positions)
        return [paired(each, dataset.item_rows) for each in of(single, spec, name=name)]
    if isinstance(items, Table) and (spec == TEXT or spec.startswith(huggingface.PREFIXES)):
        text, others = (replace(dataset, items=part) for part in encoders.text_and_rest(items))
        (rest,) = of(others, "raw")
        return [beside(each, rest) for each in of(text, spec, name=name)]
    if spec.startswith(huggingface.PREFIXES):
        return represent_by_model(dataset, spec, name, seed, runtime)
    if spec.partition(":")[0] == "pca":
        width = encoders.width_in(spec)
        (base,) = of(dataset, "tfidf" if isinstance(items, Sentences) else None)
        return [reduced(base, width, fit_on, name or spec)]
    return [represent_built_in(dataset, spec, name or spec, fit_on, seed)]


def _texts_in(items: Texts | Pairs, rows: Ints) -> list[str]:
    if isinstance(items, Texts):
        return [items.texts[row] for row in rows]
    return [column.words[each] for column in items.columns for each in column.values[rows]]


def represent_one(
    dataset: Dataset, spec: RepresentationSpec, *, fit_on: Ints, seed: int, runtime: Runtime
) -> Representation:
    """`represent`, for commands that work with a single representation."""
    found = represent(dataset, spec, fit_on=fit_on, seed=seed, runtime=runtime)
    if len(found) > 1:
        last = found[-1]
        is_written = isinstance(spec, str | os.PathLike)
        shown, example = (spec, last.name) if is_written else ("The array", f"x[:, {last.layer}]")
        raise InputError(
            f"{shown} names {len(found)} layers, but this command takes one, such as "
            f"{example}. To compare layers, use probe."
        )
    return found[0]


def represent_all(
    dataset: Dataset, specs: RepresentationSpecs, *, fit_on: Ints, seed: int, runtime: Runtime
) -> list[Representation]:
    """Uniquely named representations from one spec, a list, or a mapping from names to specs.

    One that is asked for twice is kept once. Different ones of the same name are numbered.
    """
    named: list[tuple[str | None, RepresentationSpec]]
    if isinstance(specs, Mapping):
        named = [(str(name), spec) for name, spec in specs.items()]
    elif isinstance(specs, Sequence) and not isinstance(specs, str):
        named = [(None, spec) for spec in specs]
    else:
        named = [(None, specs)]
    unique: dict[str, Representation] = {}
    for name, spec in named or [(None, None)]:
        for each in represent(dataset, spec, fit_on=fit_on, seed=seed, runtime=runtime, name=name):
            free, number = each.name, 1
            while free in unique and unique[free].key != each.key:
                number += 1
                free = f"{each.name} ({number})"
            unique.setdefault(free, replace(each, name=free))
    return list(unique.values())
