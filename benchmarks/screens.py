"""The labelling page's start and screens, and the commands that take no data."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import polars as pl

from benchmarks import inputs
from benchmarks.harness import Bench, Benchmark, Finding, shell
from benchmarks.page import screens


def measure_screens(bench: Bench) -> Iterator[Finding]:
    """On diamonds without their labels, at both sizes."""
    found = []
    for n in (150, max(150, bench.scaled(15_000))):
        table = inputs.table(bench.folder, n)
        truth = pl.read_csv(table).filter(split="train")["label"].to_list()
        data = inputs.partly_labelled(table, 0)
        run = bench.run(f"{n:,} rows", screens, str(data), str(bench.folder), truth, {})
        found.append({"first card from the shell": _start(data, bench.folder), **run.answer})
    small, large = found
    for name in small:
        yield Finding(f"{name} {small[name]:.2g}/{large[name]:.2g}")


def _start(data: Path, parent: Path) -> float:
    """The seconds from starting `lindley label` to having its first card."""
    folder = tempfile.mkdtemp(dir=parent)
    command = [sys.executable, "-m", "lindley", "label", data, "--no-browser"]
    command += ["--out", Path(folder, "labels.csv")]
    start, environment = time.perf_counter(), os.environ | {"LINDLEY_CACHE": folder}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment, text=True
    ) as server:
        try:
            build_opener(ProxyHandler({})).open(
                server.stdout.readline().split()[-1] + "next"
            ).read()
            return time.perf_counter() - start
        finally:
            server.kill()


def measure_without_data(bench: Bench) -> Iterator[Finding]:
    """Each as a whole process."""
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        calls = [
            ("--help", [], {}),
            ("cache", ["list"], {}),
            ("demo", [], {"out": folder + "/demo"}),
        ]
        for call in calls:
            run = bench.run(call[0], shell, *call, folder)
            yield Finding(f"`{call[0]}` {run.whole_seconds:.2g}")


BENCHMARKS = [
    Benchmark("screens", "seconds on 150/15,000 rows", "", measure_screens),
    Benchmark("no-data", "seconds in the shell", "", measure_without_data),
]
