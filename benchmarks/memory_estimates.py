"""The memory that runs are estimated to need, against the peak that they reach. Linux only.

Run: python benchmarks/memory_estimates.py
"""

import os
import re
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import lindley

# The command, the training rows, the test rows, the features, the classes, and its settings.
CASES = [
    ("probe", 5000, 100, 16, 3, {"sizes": [5000], "repeats": 1}),
    ("probe", 2000, 100, 16, 500, {"sizes": [500, 2000], "repeats": 1}),
    ("probe", 100, 20_000, 16, 500, {"sizes": [10, 30, 100], "repeats": 1}),
    ("probe", 100, 2400, 16, 1200, {"sizes": [100], "repeats": 1}),
    ("probe", 1000, 200, 30_000, 3, {"sizes": [1000], "repeats": 1}),
    ("probe", 20_000, 200, 16, 100, {"sizes": [20_000], "repeats": 1}),
    ("simulate", 20_000, 500, 2000, 10, {"budget": 3, "trials": 1, "method": "variance"}),
    ("select", 40_000, 10, 16, 10, {"budget": 5}),
    ("select", 1000, 10, 16, 300, {"budget": 5, "method": "bald"}),
    ("coreset", 10_000, 10, 16, 500, {"budget": 2}),
    ("select", 4000, 10, 10_000, 10, {"budget": 5}),
    ("fit", 4500, 10, 32, 1500, {}),
    ("audit", 3000, 10, 32, 500, {}),
    ("embed", 20_000, 5000, 3000, 2, {}),
]


def resident(field: str) -> int:
    """A size of this process, in bytes."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(
    command: str, n_train: int, n_test: int, width: int, n_classes: int, settings: dict[str, Any]
) -> tuple[int, int]:
    """The estimate, and the most that the run adds to the resident size."""
    warnings.simplefilter("ignore", lindley.LindleyWarning)
    rng = np.random.default_rng(0)
    labels = np.arange(n_train + n_test) % n_classes
    inputs = rng.standard_normal((len(labels), width), dtype=np.float32)
    inputs[:, :8] += 2 * rng.standard_normal((n_classes, 8), dtype=np.float32)[labels]
    if command == "select":
        labels = np.where(np.arange(len(labels)) < 400, labels, np.nan)
    train = {"x_train": inputs[:n_train], "y_train": labels[:n_train]}
    dataset = lindley.load(train | {"x_test": inputs[n_train:], "y_test": labels[n_train:]})
    run = getattr(lindley, command)
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, LINDLEY_CACHE=cache),
        mock.patch("lindley.representations._memory.require_memory") as asked,
    ):
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
        before = resident("VmRSS")
        run(dataset, progress=False, **settings)
    return max(call.args[0] for call in asked.call_args_list), resident("VmHWM") - before


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for case in CASES:
            estimate, peak = fresh.submit(measure, *case).result()
            print(f"{estimate / peak:.2f} = {estimate / 1e6:5.0f} MB / {peak / 1e6:5.0f} MB", *case)
