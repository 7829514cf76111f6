"""`gp` with one part taken out, or with the pool put in."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np

import lindley
from lindley.core.protocols import Agent
from lindley.core.seeds import stream

_CALIBRATION = "lindley.agents.gp._calibration."
_Change = Callable[[], AbstractContextManager]


@contextmanager
def _changed(change: _Change, inputs: np.ndarray) -> Iterator[Agent]:
    with change():
        yield lindley.GP().adapt(inputs, stream(0, "adapt"))


def _pooled(inputs: np.ndarray) -> AbstractContextManager[Agent]:
    rng = stream(0, "adapt")
    return nullcontext(lindley.GP().adapt(inputs, rng).with_pool(inputs, rng))


def _experts(change: Callable[[list], list]) -> _Change:
    def patch() -> AbstractContextManager:
        original = lindley.GP._prior

        def prior(self: lindley.GP, *inputs: object) -> object:
            whole = original(self, *inputs)
            return replace(whole, experts=tuple(change(list(whole.experts))))

        return mock.patch.object(lindley.GP, "_prior", prior)

    return patch


def _without(kind: str) -> _Change:
    return _experts(lambda experts: [each for each in experts if type(each).__name__ != kind])


def _only_process(position: int) -> _Change:
    def keep(expert: object) -> object:
        if type(expert).__name__ != "Processes":
            return expert
        own = slice(position, position + 1)
        return replace(expert, processes=expert.processes[own])

    return _experts(lambda experts: [keep(each) for each in experts])


def _patched(name: str, value: object) -> _Change:
    return partial(mock.patch, name, value)


_CHANGES = {
    "no linear process": _without("Ridge"),
    "no wide process": _only_process(0),
    "no narrow process": _only_process(1),
    "no trees": _without("Trees"),
    "no look-up": _without("Lookup"),
    "no logarithmic votes": _patched(
        _CALIBRATION + "_votes", lambda scores, *_, **__: np.concatenate([scores, scores])
    ),
    "no confusion": _patched(_CALIBRATION + "_confusion", lambda *_: None),
    "no test of the inputs": _patched(_CALIBRATION + "_support_for_inputs", lambda *_: np.inf),
    "no fences": _patched("lindley.core.fences._FENCE", 1e30),
}
ABLATIONS = {name: partial(_changed, change) for name, change in _CHANGES.items()}
ABLATIONS["with the pool"] = _pooled
