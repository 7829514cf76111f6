import json
from pathlib import Path

import numpy as np
import pytest

from lindley.exact import Joint


@pytest.fixture(scope="session")
def oracle():
    return json.loads((Path(__file__).parents[1] / "oracle.json").read_text())


@pytest.fixture(params=range(6))
def counts(request):
    """Random counts over W, X, Y, Z; every other table has zeros, yet no impossible (x, y, z)."""
    rng = np.random.default_rng(request.param)
    table = rng.gamma(0.7, size=rng.integers(2, 5, size=4))
    if request.param % 2:
        table[1:] *= rng.random(table[1:].shape) < 0.5
    return table


@pytest.fixture(params=["dense", "sparse"])
def table(counts, request):
    if request.param == "dense":
        return Joint.from_array(counts, "WXYZ")
    return Joint.from_samples(np.argwhere(counts), "WXYZ", counts[counts > 0])
