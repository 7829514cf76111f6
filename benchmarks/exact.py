"""Exact information: conditional MI against dit, and `lindley info` on a large CSV.

Run: python benchmarks/exact.py [--cells 100000] [--rows 1000000]
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

N_COLUMNS = 20
QUERY = "I[C0; C1 | C2, C3=v1]"


def against_dit(n_cells: int, first: str, second: str, given: str, names: str) -> None:
    """Time I[first; second | given] on a dense table, with and without building the table."""
    import dit
    import numpy as np

    from lindley.exact import I, Joint

    shape = [round(n_cells ** (1 / len(names)))] * len(names)
    table = np.random.default_rng(0).dirichlet(np.ones(math.prod(shape))).reshape(shape)

    def ours(joint):
        a, b, c = ([joint[name] for name in group] for group in (first, second, given))
        return I(a, b, given=c).bits

    def theirs(distribution):
        a, b, c = ([names.index(name) for name in group] for group in (first, second, given))
        return dit.multivariate.coinformation(distribution, [a, b], c)

    our_build, our_query, our_value = timed(lambda: Joint.from_array(table, names), ours)
    build, query, value = timed(lambda: dit.Distribution.from_ndarray(table), theirs)
    assert math.isclose(our_value, value, abs_tol=1e-9), (our_value, value)
    print(
        f"I[{first}; {second} | {given}] on {'×'.join(map(str, shape))}: "
        f"{1000 * our_query:.2f} ms against {1000 * query:.2f} ms in dit {dit.__version__}, "
        f"{query / our_query:.0f} times faster; with building the table, "
        f"{(build + query) / (our_build + our_query):.0f} times."
    )


def timed(build, query) -> tuple[float, float, float]:
    """The least seconds that building and querying take, and the answer."""
    built = build()
    building = min(timeit.repeat(build, number=1, repeat=3))
    return building, min(timeit.repeat(lambda: query(built), number=1, repeat=20)), query(built)


def write_samples(path: Path, n_rows: int) -> float:
    """Write columns of ten outcomes each, and return the answer to QUERY by scikit-learn."""
    import numpy as np
    import polars as pl
    from sklearn.metrics import mutual_info_score

    rng = np.random.default_rng(0)
    codes = rng.integers(10, size=(n_rows, N_COLUMNS), dtype=np.int8)
    codes[:, 1] = np.where(rng.random(n_rows) < 0.5, codes[:, 0], codes[:, 1])
    frame = pl.DataFrame(codes, [f"C{n}" for n in range(N_COLUMNS)])
    frame.select(("v" + pl.all().cast(pl.String)).name.keep()).write_csv(path)
    rows = codes[codes[:, 3] == 1]
    parts = [rows[rows[:, 2] == outcome] for outcome in range(10)]
    nats = sum(len(part) * mutual_info_score(part[:, 0], part[:, 1]) for part in parts) / len(rows)
    return nats / math.log(2)


def large_csv(n_rows: int) -> None:
    """Time the whole command, from the start of Python, and take its peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples.csv")
        # A child's peak memory starts at its parent's, so the data are made elsewhere.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            expected = pool.submit(write_samples, path, n_rows).result()
        every_column = f"H[{', '.join(f'C{n}' for n in range(N_COLUMNS))}]"  # no two rows agree
        for query, answer in ((QUERY, expected), (every_column, math.log2(n_rows))):
            start = time.perf_counter()
            command = [sys.executable, "-m", "lindley", "info", path, query, "--json"]
            child = subprocess.Popen(command, stdout=subprocess.PIPE)
            found = json.load(child.stdout)["values"][query]
            peak = os.wait4(child.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            seconds = time.perf_counter() - start
            assert math.isclose(found, answer, abs_tol=1e-9), (found, answer)
            print(f"{n_rows:,} rows, {query[:24]:24} {seconds:.2f} s, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=100_000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    large_csv(arguments.rows)
    against_dit(arguments.cells, "A", "B", "C", names="ABCDE")
    against_dit(arguments.cells, "AB", "CD", "E", names="ABCDE")
    against_dit(arguments.cells, "A", "B", "C", names="ABC")
