"""The memory that a run will need, so that one that cannot fit is refused before it starts."""

from collections.abc import Sequence

from lindley.agents import GP, Linear
from lindley.core.limits import require_memory
from lindley.core.protocols import Agent
from lindley.datasets import Dataset, label_set
from lindley.representations._representation import Representation

# `gp` fits its scaling on at most `_SAMPLE` rows. With over twice `_LEFT_OUT` labels, it
# calibrates on only that many.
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
    n_rows, width = len(dataset.train) + n_test, sum(part.width for part in parts)
    n_classes = (len(label_set(dataset)) if n_classes is None else n_classes) or 1
    per_feature, per_class, for_kernels = 0, 0, 0
    if agent is not None:
        per_feature = 8 * n_labels
        per_class = 40 * (n_labels + n_test) + 13_000 * draws
    if isinstance(agent, GP | Linear):
        n_sampled = min(n_rows, _SAMPLE)
        # A pool is clustered, and that memory freed, before any label is fitted.
        per_feature = max(40 * n_sampled * pool, per_feature + 12 * n_sampled)
        n_left_out = _LEFT_OUT if n_labels > 2 * _LEFT_OUT else n_labels
        per_class += 40 * n_sampled + 440 * n_left_out + 200 * n_classes
        for_kernels = 16 * min(n_labels, agent.exact_limit) ** 2 + min(8192 * n_rows, 2**29)
    n_bytes = (4 * n_rows + per_feature) * width + per_class * n_classes + for_kernels
    work = f"Holding {n_rows:,} rows of {width:,} features"
    less = "Write them to an .npy file, which takes them in parts,"
    if agent is not None:
        work = f"Learning from {n_rows:,} rows of {width:,} features and {n_classes:,} classes"
        less = f"Use {'fewer --jobs, ' * (jobs > 1)}fewer rows, classes or labels,"
    remedy = f"{less} or take a narrower representation, such as pca:256."
    require_memory(jobs * n_bytes, work + f" in {jobs} processes" * (jobs > 1), remedy)
    return n_bytes
