"""Conditional mutual information on a dense table, against dit."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.harness import Bench, Benchmark, Finding, agreement, faster

_NAMES = "ABCDE"
_CASES = {
    "from an array": (3, True),
    "for the query alone": (5, False),
}
_QUERIES = {3: ([0], [1], [2]), 5: ([0, 1], [2, 3], [4])}


def measure_dit(bench: Bench) -> Iterator[Finding]:
    """With and without building the table."""
    shape = [round(bench.scaled(100_000) ** (1 / len(_NAMES)))] * len(_NAMES)
    table = np.random.default_rng(0).dirichlet(np.ones(np.prod(shape))).reshape(shape)
    errors = []
    for case, (n_variables, builds) in _CASES.items():
        arguments = (table, _QUERIES[n_variables], builds)
        ours = bench.run(f"Lindley, {case}", with_lindley, *arguments, repeats=10)
        peer = bench.run(f"dit {case}", with_dit, *arguments, repeats=10)
        yield faster(ours, [peer], 1)
        errors.append(abs(ours.answer - peer.answer))
    yield agreement(max(errors), 1e-9, "its values")


def with_lindley(table: np.ndarray, axes: tuple[list[int], ...], builds: bool):
    """I[first; second | third] of those groups of axes, in bits."""
    from lindley.exact import I, Joint

    def query(joint: Joint) -> float:
        first, second, given = ([joint[_NAMES[axis]] for axis in group] for group in axes)
        return I(first, second, given=given).bits

    return _work(lambda: Joint.from_array(table, _NAMES), query, builds)


def with_dit(table: np.ndarray, axes: tuple[list[int], ...], builds: bool):
    """The same."""
    import dit

    def query(distribution: dit.Distribution) -> float:
        return dit.multivariate.coinformation(distribution, list(axes[:2]), axes[2])

    return _work(lambda: dit.Distribution.from_ndarray(table), query, builds)


def _work(build: Callable[[], Any], query: Callable[[Any], float], builds: bool):
    built = None if builds else build()
    return lambda: query(build() if builds else built)


BENCHMARKS = [
    Benchmark(
        "dit",
        "conditional MI on 100,000 cells",
        "Faster than `dit`, with the same values",
        measure_dit,
    )
]
