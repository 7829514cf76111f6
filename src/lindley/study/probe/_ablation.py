"""Whether a model uses what a probe reads: the rise in its own loss when the labels are erased."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lindley import probing
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError
from lindley.core.items import Items
from lindley.core.label_types import type_of
from lindley.core.seeds import stream
from lindley.core.units import per_nat
from lindley.datasets import Dataset, label_set
from lindley.encoders import Passages, Pretrained, huggingface
from lindley.execution import Advance, Runtime, WorkUnit, code_digest
from lindley.probing import Erasure
from lindley.representations import Representation, WithPriors
from lindley.store import Entry
from lindley.study.probe._plan import ProbePlan

_N_CONTROLS, _N_TEXTS = 8, 200
_ABLATIONS = "ablations"


class _Layer(NamedTuple):
    """A representation whose vectors are the pooled states of a trained network."""

    representation: Representation
    states: Pretrained


def require_ablatable(plan: ProbePlan, runtime: Runtime) -> None:
    """Refuse an ablation that cannot be done, before any vectors are extracted."""
    if not plan.ablate:
        return
    if plan.dataset.item_rows.shape[1] > 1:
        raise InputError(
            "--ablate erases a label from each token's state, but an arc's label belongs to two "
            "words. Choose a task with a label for each word, such as upos."
        )
    if not (layers := _layers(plan)):
        raise InputError(
            "--ablate needs a trained language model that reads words or single texts, such as "
            "--rep hf:distilbert/distilgpt2@all."
        )

    def load(settings: huggingface.Settings, advance: Advance) -> Entry:
        huggingface.load_language_model(settings, runtime.device)
        return Entry({}, {})

    models = {layer.states.settings: layer.representation for layer in layers}
    units = [
        WorkUnit((settings,), digest("head", each.key), 0, each.name)
        for settings, each in models.items()
    ]
    runtime.run(_ABLATIONS, load, units)


def ablation_table(plan: ProbePlan, runtime: Runtime) -> pl.DataFrame:
    """The rows of `ablation.csv` for a plan with one test set."""
    ablation, code = _Ablation(plan, runtime.device), code_digest(probing.__name__, __name__)
    units = [
        WorkUnit(
            (at,),
            digest(plan.dataset.digest, each.key, plan.seed, code),
            2 + _N_CONTROLS,
            f"{plan.dataset.name} {plan.dataset.task}: {each.name}",
        )
        for at, (each, _) in enumerate(ablation.layers)
    ]
    entries = runtime.run(_ABLATIONS, ablation.compute, units, "Ablating")
    rows = []
    for (representation, states), entry in zip(ablation.layers, entries, strict=True):
        intact, erased, *controls = per_nat(plan.unit) * entry.arrays["losses"].astype(np.float64)
        groups = ablation.groups.repeat(entry.arrays["lengths"])
        excess = probing.mean_beyond_controls(erased - np.stack(controls), groups)
        rows.append(
            {
                "representation": representation.name,
                "loss": np.mean(erased - intact),
                "control": np.mean(controls - intact),
                "excess": excess.value,
                "low": excess.low,
                "high": excess.high,
                "intact": intact.mean(),
                "layer": states.layer,
                "texts": len(ablation.texts),
                "tokens": len(intact),
            }
        )
    return pl.DataFrame(rows).cast({"low": pl.Float64, "high": pl.Float64})


def erasure_of(plan: ProbePlan, representation: Representation) -> dict[str, Floats] | None:
    """The arrays of the erasure that the study applied to `representation`, if it applied one."""
    if not plan.ablate or all(each.representation is not representation for each in _layers(plan)):
        return None
    (erasure,) = probing.fit_erasures(representation.inputs(plan.dataset.train), [_concept(plan)])
    return erasure._asdict()


class _Ablation:
    """The layers and the test texts of a plan. A process holds one model at a time."""

    def __init__(self, plan: ProbePlan, device: str | None) -> None:
        self._plan, self._device, self.layers = plan, device, _layers(plan)
        self.texts, self.groups = _test_texts(plan.dataset, stream(plan.seed, "ablated texts"))
        self._loaded: dict[huggingface.Settings, Any] = {}

    def compute(self, at: int, advance: Advance) -> Entry:
        """Each token's loss: intact, with the labels erased, and with each control."""
        plan, (representation, states) = self._plan, self.layers[at]
        concept, shuffling = _concept(plan), stream(plan.seed, "shuffled labels")
        shuffled = [shuffling.permutation(concept) for _ in range(_N_CONTROLS)]
        erasures = probing.fit_erasures(
            representation.inputs(plan.dataset.train), [concept, *shuffled]
        )
        if states.settings not in self._loaded:
            self._loaded.clear()
            model = huggingface.load_language_model(states.settings, self._device)
            self._loaded[states.settings] = model

        def losses(edit: Callable[[Floats], Floats]) -> list[Floats]:
            masking = stream(plan.seed, "masked tokens")  # Every pass masks the same ones.
            model = self._loaded[states.settings]
            return list(model.losses(self.texts, states.layer, edit, masking, advance))

        # The controls are scaled on the tokens' states, whose spread is not the pooled vectors'.
        squared_changes = np.zeros(len(erasures))

        def measure(tokens: Floats) -> Floats:
            squared_changes[:] += [np.square(each.change(tokens)).sum() for each in erasures]
            return tokens

        passes = [losses(measure)]
        for erasure, own in zip(erasures, squared_changes, strict=True):
            passes.append(losses(_scaled(erasure, np.sqrt(squared_changes[0] / own) if own else 0)))
        found = np.stack([np.concatenate(each) for each in passes])
        if not found.size or not np.isfinite(found).all():
            raise InputError(
                f"{representation.name} has no finite loss on the test texts. They may be blank; "
                "if the model runs with +float16, use +bfloat16, which has more range."
            )
        return Entry({"losses": found, "lengths": np.array(list(map(len, passes[0])))}, {})


def _scaled(erasure: Erasure, factor: float) -> Callable[[Floats], Floats]:
    return lambda tokens: tokens - factor * erasure.change(tokens)


def _layers(plan: ProbePlan) -> list[_Layer]:
    """The layers of trained language models. Baselines such as `random` have no loss to measure."""
    return [
        _Layer(each, states)
        for each in plan.representations
        if isinstance(states := each.source.transform, Pretrained)
        and not isinstance(each, WithPriors)
        and states.settings.for_text
        and states.settings.untrained_seed is None
        and not states.settings.checkpoint.onnx
    ]


def _concept(plan: ProbePlan) -> Floats:
    """The training labels as `[example, output]`."""
    labels = plan.standardised[0][plan.dataset.train]
    return type_of(plan.dataset).targets(labels, len(label_set(plan.dataset)))


def _test_texts(dataset: Dataset, rng: np.random.Generator) -> tuple[Sequence[Items], Ints]:
    """A sample of the test's texts or sentences, and the group of each, numbered from 0."""
    passages = Passages.of(dataset.items)
    held, first = np.unique(passages.holding(dataset.item_rows[dataset.test, 0]), return_index=True)
    chosen = rng.permutation(len(held))[:_N_TEXTS]
    groups = dataset.groups_of(dataset.test[first[chosen]])
    numbers = np.unique(chosen if groups is None else groups, return_inverse=True)[1]
    return [passages.take(held[[each]]) for each in chosen], numbers
