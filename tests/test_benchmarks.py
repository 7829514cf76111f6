"""The benchmarks' bookkeeping. Nothing here depends on a time."""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")


@pytest.fixture
def benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    import_module("benchmarks.__main__")
    return sys.modules["benchmarks"]


def test_the_page_shows_the_saved_results(benchmarks):
    results = benchmarks.results
    sections = results.sections(benchmarks.__main__.BENCHMARKS.values(), results.load_results())
    assert all(each in results.PAGE.read_text(encoding="utf-8") for each in sections.values())


@needs_proc
def test_a_mapped_file_is_no_working_memory_and_the_cap_stops_a_run(
    benchmarks, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    path = tmp_path / "probs.npy"
    np.save(path, np.tile(np.eye(10, dtype=np.float32), (100_000, 5, 1)))  # 0.2 GB
    bench = benchmarks.harness.Bench(tmp_path, 1, 0.2, None)
    mapped = bench.run("mapped", benchmarks.scores.our_bald, path, "r")
    assert mapped.working_gb < 0.2 < mapped.mapped_gb
    assert mapped.answer == pytest.approx(np.log(10), abs=1e-5)
    assert bench.attempt("in memory", benchmarks.scores.our_bald, path, None).seconds is None
