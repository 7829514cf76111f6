"""The memory that `GP` and `Linear` need.

The factors are bytes, fitted to the peaks that `benchmarks/memory_estimates.py` measures.
"""

from lindley.core.protocols import Workload


def peak_bytes(work: Workload, *, exact_limit: int, n_landmarks: int, n_features: int) -> int:
    """The most that is held at once; `n_features` are those of all regressions beyond the limit."""
    width, n_classes, largest = work.width, work.n_classes, max(work.sizes)
    exact, solved = [n for n in work.sizes if n <= exact_limit], min(largest, exact_limit)
    adapting = 8 * width * min(work.n_inputs, 4 * n_landmarks)
    inputs = width * (8 * largest + 8 * solved + 4 * min(largest, n_landmarks))
    kernels = max(20 * max(exact, default=0) ** 2, 8 * solved**2)
    calibration = n_classes * (200 * solved + 180 * n_classes * (largest > 1))
    earlier_fits = sum(n_classes * (60 * n + 8 * n_classes) for n in exact if n < largest)
    beyond_exact = (largest > solved) * largest * (4 * n_features + 40 * n_classes)
    predictions = 8 * work.n_test * n_classes * len(exact)
    if len(work.sizes) > len(exact) + 1:
        predictions += 4 * work.n_test * n_features  # kept from size to size
    return max(adapting, inputs + kernels + calibration + earlier_fits + beyond_exact + predictions)
