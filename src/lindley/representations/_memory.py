"""The memory that a run will need, so that one that cannot fit is refused before it starts."""

from collections.abc import Sequence

from lindley.agents import GP, Linear
from lindley.core.limits import require_memory
from lindley.core.protocols import Agent, MemoryAware, Workload, memory_of
from lindley.datasets import Dataset, label_set
from lindley.representations._representation import Representation
from lindley.selection import method_named

_NARROWER = "a narrower representation, such as pca:256"
# `gp` clusters so many rows at the most, and calibrates on so many labels.
_SAMPLE, _LEFT_OUT = 16_384, 10_000


def require_room(
    dataset: Dataset,
    parts: Sequence[Representation],
    agent: Agent | None = None,
    sizes: Sequence[int] = (0,),
    *,
    n_classes: int | None = None,
    draws: int = 0,
    pool: bool = True,
    jobs: int = 1,
) -> int:
    """Refuse a run that cannot fit in memory, and otherwise give the bytes that one job needs.

    The factors are bytes, set above the peaks that `benchmarks/memory_estimates.py` measures.

    Args:
        dataset: The vectors of its training and test examples will be held.
        parts: Give those vectors, side by side.
        agent: The learner, unless the vectors are only held.
        sizes: The numbers of labels that it is fitted to: one, or those of a curve.
        n_classes: The size of the label set, if that is not the data set's own.
        draws: How many draws a method takes from the posterior.
        pool: Whether the agent learns from the clusters of the inputs too.
        jobs: The processes on this machine.
    """
    n_test, n_labels = len(dataset.test), max(sizes)
    n_rows, width = len(dataset.train) + n_test, sum(map(_width, parts))
    n_classes = (len(label_set(dataset)) if n_classes is None else n_classes) or 1
    per_feature, per_class, for_kernels = 0, 0, 0
    if agent is not None:
        per_feature = 8 * n_labels
        per_class = 40 * (n_labels + n_test) + 13_000 * draws
    if isinstance(agent, GP | Linear):
        n_sampled, exact = min(n_rows, _SAMPLE), [n for n in sizes if n <= agent.exact_limit]
        # A pool is clustered, and that memory freed, before any label is fitted.
        per_feature = max(40 * n_sampled * pool, per_feature + 12 * n_sampled)
        per_class += 40 * n_sampled + 440 * min(n_labels, _LEFT_OUT) + 200 * n_classes
        # A curve holds all its exact fits at once, with their predictions.
        per_class += sum(60 * n + 8 * (n_test + n_classes) for n in exact[:-1])
        for_kernels = 16 * min(n_labels, agent.exact_limit) ** 2 + min(8192 * n_rows, 2**29)
    n_bytes = (4 * n_rows + per_feature) * width + per_class * n_classes + for_kernels
    require_memory(
        jobs * n_bytes,
        f"Working on {_shape(n_rows, width, n_classes, jobs)}",
        f"Use fewer rows or classes, or {_NARROWER}.",
    )
    return n_bytes


def memory_to_probe(
    dataset: Dataset, parts: Sequence[Representation], agent: Agent, sizes: Sequence[int]
) -> int:
    """The bytes that one curve on `parts`, joined, needs."""
    width, n_classes = sum(map(_width, parts)), _n_outputs(dataset)
    n_train, n_test = len(dataset.train), len(dataset.test)
    vectors = 4 * width * (n_train + n_test) * len(parts)  # joining copies them
    work = Workload(n_inputs=n_train, width=width, n_classes=n_classes, sizes=sizes, n_test=n_test)
    return vectors + 16 * n_test * n_classes + memory_of(agent, work)


def require_room_to_probe(
    dataset: Dataset,
    parts: Sequence[Representation],
    agent: Agent,
    sizes: Sequence[int],
    *,
    jobs: int = 1,
) -> None:
    """Refuse curves on `parts`, joined, that cannot fit with `jobs` processes at work."""
    n_rows, width = len(dataset.train) + len(dataset.test), sum(map(_width, parts))
    require_memory(
        jobs * memory_to_probe(dataset, parts, agent, sizes),
        f"Probing {_shape(n_rows, width, _n_outputs(dataset), jobs)}",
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
    work = Workload(n_inputs=n_pool, width=width, n_classes=n_classes, sizes=[n_labels])
    steps = [memory_of(agent, work) + 24 * n_test * n_classes]
    if isinstance(agent, MemoryAware):
        steps += [method_named(name).memory(n_pool, n_classes, draws) for name in methods]
    require_memory(
        jobs * (4 * width * (n_pool + n_test) + max(steps)),
        f"Picking among {_shape(n_pool, width, n_classes, jobs)}",
        f"Use {'fewer --jobs, ' * (jobs > 1)}fewer rows or classes, or {_NARROWER}.",
    )


def require_room_to_fit(
    dataset: Dataset, representation: Representation, agent: Agent, *, n_labels: int
) -> None:
    """Refuse a model on so many labels that cannot fit."""
    width, n_classes = _width(representation), _n_outputs(dataset)
    n_train, n_test = len(dataset.train), len(dataset.test)
    work = Workload(n_inputs=n_train, width=width, n_classes=n_classes, sizes=[n_labels])
    require_memory(
        4 * width * (n_train + n_test) + 16 * n_test * n_classes + memory_of(agent, work),
        f"Learning from {_shape(n_train, width, n_classes, 1)}",
        f"Use fewer rows or classes, or {_NARROWER}.",
    )


def require_room_to_embed(dataset: Dataset, layers: Sequence[Representation]) -> None:
    """Refuse to hold vectors that cannot fit."""
    n_rows, width = len(dataset.train) + len(dataset.test), sum(map(_width, layers))
    require_memory(
        4 * n_rows * width,
        f"Holding {n_rows:,} rows of {width:,} features",
        f"Write them to an .npy file, which takes them in parts, or use {_NARROWER}.",
    )


def _width(representation: Representation) -> int:
    """The number of features in an input. Unless it is on record, one vector is computed to see."""
    rows = representation.rows
    stated = representation.provenance.get("width")
    return int(stated or representation.source.vectors(rows[0, :1]).shape[1]) * int(rows.shape[1])


def _n_outputs(dataset: Dataset) -> int:
    return len(label_set(dataset)) or 1


def _shape(n_rows: int, width: int, n_classes: int, jobs: int) -> str:
    processes = f" in {jobs} processes" if jobs > 1 else ""
    return f"{n_rows:,} rows of {width:,} features and {n_classes:,} classes{processes}"
