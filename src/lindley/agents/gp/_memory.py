"""The memory that `GP` and `Linear` need.

The factors are bytes, fitted to the peaks that `benchmarks/memory_estimates.py` measures.
"""

from lindley.agents._scaling import SCALING_SAMPLE
from lindley.agents.gp._landmarks import MOST_REMEMBERED
from lindley.agents.gp._panel import MOST_LEFT_OUT
from lindley.core.protocols import Workload


def peak_bytes(work: Workload, *, exact_limit: int, n_landmarks: int, is_affine: bool) -> int:
    """The most that is held at once."""
    width, n_classes, largest = work.width, work.n_classes, max(work.sizes)
    exact, solved = [n for n in work.sizes if n <= exact_limit], min(largest, exact_limit)
    adapting = 8 * width * min(work.n_inputs, max(SCALING_SAMPLE, 4 * n_landmarks))
    n_sampled = min(work.n_inputs, 4 * n_landmarks)
    inputs = width * (8 * largest + 8 * solved + 4 * n_sampled + 4 * work.n_test)
    kernels = 20 * solved**2
    calibration = n_classes * (200 * min(largest, MOST_LEFT_OUT) + 180 * n_classes * (largest > 1))
    earlier_fits = sum(n_classes * (60 * n + 8 * n_classes) for n in exact if n < largest)
    if is_affine:
        n_features = largest * min(width, n_landmarks)
    else:  # Only a curve, which has a test set, remembers features.
        n_recurring = work.n_test and work.n_test + work.n_inputs
        n_features = min(n_recurring * n_landmarks, MOST_REMEMBERED)
    beyond_exact = (largest > solved) * (4 * n_features + 40 * largest * n_classes)
    predictions = 8 * work.n_test * n_classes * len(exact)
    return max(adapting, inputs + kernels + calibration + earlier_fits + beyond_exact + predictions)
