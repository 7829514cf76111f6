"""The memory that a run will need, so that one that cannot fit is refused before it starts.

The factors are bytes, fitted to the peaks that `benchmarks/memory_estimates.py` measures. What an
agent other than `GP` and `Linear` needs for itself is unknown, and counts as nothing.
"""

from collections.abc import Sequence
from typing import TypeGuard

from lindley.agents import GP, Linear
from lindley.core.limits import require_memory
from lindley.core.protocols import Agent
from lindley.datasets import Dataset
from lindley.study._representation import Representation

_NARROWER = "a narrower representation, such as pca:256"
_SELECTION_FEATURES = 1024
_SELECTION_TARGETS = 8192
_SHARD_BYTES = 4 * 2**27
_KEPT_DRAWS_BYTES = 4 * 2**26
_METHODS_WITHOUT_DRAWS = ("uniform", "entropy", "variance", "lift")


def require_room_to_probe(
    dataset: Dataset,
    parts: Sequence[Representation],
    agent: Agent,
    sizes: Sequence[int],
    *,
    jobs: int = 1,
) -> None:
    """Refuse curves on `parts`, joined, that cannot fit with `jobs` processes at work."""
    width, n_classes = sum(map(_width, parts)), len(dataset.classes)
    n_train, n_test = len(dataset.train), len(dataset.test)
    vectors = 4 * width * (n_train + n_test) * len(parts)  # joining copies them
    held_at_once = sum(n <= agent.exact_limit for n in sizes) if _is_built_in(agent) else 0
    predictions = 8 * n_test * n_classes * (held_at_once + 2)
    if _is_built_in(agent) and len(sizes) > held_at_once + 1:
        predictions += 4 * n_test * _n_features(agent, width)  # kept from size to size
    require_memory(
        jobs * (vectors + predictions + _fitting(agent, sizes, width, n_classes)),
        f"Probing {_shape(n_train + n_test, width, n_classes, jobs)}",
        f"Use smaller or fewer --sizes, {'fewer --jobs, ' * (jobs > 1)}fewer rows or classes, or "
        f"{_NARROWER}.",
    )


def require_room_to_pick(
    dataset: Dataset,
    representation: Representation,
    agent: Agent,
    methods: Sequence[str],
    *,
    n_labels: int,
    n_classes: int,
    draws: int = 100,
    is_tested: bool = False,
    jobs: int = 1,
) -> None:
    """Refuse picks that cannot fit with `jobs` processes at work.

    Args:
        dataset: Its training examples are the pool.
        representation: Gives their vectors.
        agent: The learner.
        methods: Those that will run, one after another.
        n_labels: The most labels that the agent itself will be fitted to.
        n_classes: The size of the label set.
        draws: How many the methods that use them take.
        is_tested: Whether the agent will predict the test split, as in `simulate`.
        jobs: The processes on this machine.
    """
    width, n_pool = _width(representation), len(dataset.train)
    n_test = len(dataset.test) if is_tested else 0
    steps = [_fitting(agent, [n_labels], width, n_classes) + 24 * n_test * n_classes]
    if _is_built_in(agent):
        steps.append(8 * width * min(n_pool, 4 * agent.n_landmarks))
        steps += [_scoring(method, n_pool, n_classes, draws) for method in methods]
    require_memory(
        jobs * (4 * width * (n_pool + n_test) + max(steps)),
        f"Picking among {_shape(n_pool, width, n_classes, jobs)}",
        f"Use {'fewer --jobs, ' * (jobs > 1)}fewer rows or classes, or {_NARROWER}.",
    )


def require_room_to_embed(dataset: Dataset, representation: Representation) -> None:
    """Refuse to hold vectors that cannot fit."""
    n_rows, width = len(dataset.train) + len(dataset.test), _width(representation)
    require_memory(
        4 * n_rows * width,
        f"Holding {n_rows:,} rows of {width:,} features",
        f"Embed the data in parts, or use {_NARROWER}.",
    )


def _width(representation: Representation) -> int:
    """That of an example's input. Unless it is on record, one vector is computed to see."""
    rows = representation.rows
    stated = representation.provenance.get("width")
    return int(stated or representation.source.vectors(rows[0, :1]).shape[1]) * int(rows.shape[1])


def _fitting(agent: Agent, sizes: Sequence[int], width: int, n_classes: int) -> int:
    """Fits along nested `sizes`."""
    largest = max(sizes)
    if not _is_built_in(agent):
        return 4 * width * largest
    exact, solved = [n for n in sizes if n <= agent.exact_limit], min(largest, agent.exact_limit)
    inputs = width * (8 * largest + 8 * solved + 4 * min(largest, agent.n_landmarks))
    kernels = max(20 * max(exact, default=0) ** 2, 8 * solved**2)
    calibration = n_classes * (200 * solved + 180 * n_classes * (largest > 1))
    earlier_fits = sum(n_classes * (60 * n + 8 * n_classes) for n in exact if n < largest)
    beyond_exact = (largest > solved) * largest * (4 * _n_features(agent, width) + 40 * n_classes)
    return inputs + kernels + calibration + earlier_fits + beyond_exact


def _n_features(agent: GP | Linear, width: int) -> int:
    """Of all the regressions beyond the exact limit."""
    return agent.n_landmarks * isinstance(agent, GP) + min(width, agent.n_landmarks)


def _scoring(method: str, n_pool: int, n_classes: int, draws: int) -> int:
    """What a method needs beside the fit, with an agent that has features."""
    if method not in _METHODS_WITHOUT_DRAWS:
        kept = 4 * n_pool * draws * n_classes
        weights = _SELECTION_FEATURES * draws * n_classes
        return max(16 * weights, 4 * weights + kept * (kept <= _KEPT_DRAWS_BYTES))
    if method in ("uniform", "entropy"):
        return 0
    row = 4 * (_SELECTION_FEATURES + 4 * n_classes)
    return min(n_pool * row, _SHARD_BYTES) + 2 * min(n_pool, _SELECTION_TARGETS) * row


def _is_built_in(agent: Agent) -> TypeGuard[GP | Linear]:
    return isinstance(agent, GP | Linear)


def _shape(n_rows: int, width: int, n_classes: int, jobs: int) -> str:
    processes = f" in {jobs} processes" if jobs > 1 else ""
    return f"{n_rows:,} rows of {width:,} features and {n_classes:,} classes{processes}"
