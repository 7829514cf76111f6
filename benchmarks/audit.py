"""How `audit` grows with the rows."""

from collections.abc import Iterator

import numpy as np

from benchmarks import synthetic
from benchmarks.harness import Bench, Benchmark, Finding, command, growth, within_memory


def measure_audit(bench: Bench) -> Iterator[Finding]:
    """The whole command, with every tenth label drawn at random."""
    for n_rows in (bench.scaled(10_000), 10 * bench.scaled(10_000)):
        labels, data = synthetic.class_labels(n_rows), bench.folder / "audited.npz"
        rng = np.random.default_rng(0)
        labels = np.where(rng.random(n_rows) < 0.1, rng.permutation(labels), labels)
        np.savez(data, x=np.load(synthetic.class_inputs(bench.folder, n_rows)), y=labels)
        arguments = ["audit", str(data), "--out", str(bench.folder / f"audit-{n_rows}.csv")]
        bench.run(f"{n_rows:,} rows", command, str(bench.folder), arguments)
    small, large = bench.runs
    yield growth("time", small.seconds, large.seconds, 12)
    yield within_memory(large, 3)


BENCHMARKS = [
    Benchmark(
        "audit",
        "`audit` on 10,000 × 384, then 100,000",
        "At most 12 times the time of 10,000 rows; under 3 GB",
        measure_audit,
    )
]
