"""The saved results, and the tables that docs/methods/measurements.md shows of them."""

import json
import os
import platform
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

import psutil

from benchmarks.harness import Benchmark, Finding, Run
from lindley.core.files import atomic

Results: TypeAlias = dict[str, dict[str, Any]]

RESULTS = Path(__file__).with_name("results.json")
PAGE = Path(__file__).parents[1] / "docs" / "methods" / "measurements.md"
_TABLES = re.compile(r"(?<=<!-- benchmarks: start -->\n).*(?=<!-- benchmarks: end -->)", re.DOTALL)
_LIBRARIES = ("numpy", "torch", "scikit-learn", "batchbald_redux", "scikit-activeml", "baal", "dit")


def hardware() -> str:
    """This machine, and any limit on its threads."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    limits = [f"{k}={v}" for k, v in sorted(os.environ.items()) if k.endswith("_NUM_THREADS")]
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    return ", ".join([cores, f"{psutil.virtual_memory().total / 1e9:.0f} GB", *limits])


def record(findings: list[Finding], runs: list[Run]) -> dict[str, Any]:
    """What is kept of one benchmark."""
    software = [f"Python {platform.python_version()}"]
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            software.append(f"{library} {metadata.version(library)}")
    return {
        "hardware": hardware(),
        "software": ", ".join(software),
        "findings": [{"text": text, "holds": bool(holds)} for text, holds in findings],
        "runs": [
            {
                "title": run.title,
                "seconds": run.seconds and float(f"{run.seconds:.3g}"),
                "working_gb": round(run.working_gb, 2),
                "mapped_gb": round(run.mapped_gb, 2),
            }
            for run in runs
        ],
    }


def load_results() -> Results:
    """The record of each benchmark that has been run at full size."""
    return json.loads(RESULTS.read_text(encoding="utf-8")) if RESULTS.exists() else {}


def save_results(benchmarks: Collection[Benchmark], results: Results) -> None:
    """Write the records, and the page's tables."""
    page = _TABLES.sub(lambda _: tables(benchmarks, results), PAGE.read_text(encoding="utf-8"))
    records = json.dumps(results, indent=1, ensure_ascii=False) + "\n"
    for path, text in ((RESULTS, records), (PAGE, page)):
        with atomic(path) as scratch:
            scratch.write_text(text, encoding="utf-8")


def tables(benchmarks: Collection[Benchmark], results: Results) -> str:
    """Markdown: what was measured and where. A miss is bold, and followed by its target."""
    rows = ([f"`{each.name}`", each.work, _measured(each, results)] for each in benchmarks)
    machines: dict[str, list[str]] = {}
    for each in benchmarks:
        if each.name in results:
            machines.setdefault(results[each.name]["hardware"], []).append(f"`{each.name}`")
    places = [
        f"Measured on {machine}{'' if len(machines) == 1 else ': ' + ', '.join(names)}.\n"
        for machine, names in machines.items()
    ]
    return "\n" + "\n".join([_table(["Name", "Work", "Measured"], rows), *places]) + "\n"


def _measured(benchmark: Benchmark, results: Results) -> str:
    if benchmark.name not in results:
        return "Not run"
    findings = results[benchmark.name]["findings"]
    text = "; ".join(each["text"] if each["holds"] else f"**{each['text']}**" for each in findings)
    is_met = all(each["holds"] for each in findings)
    return text if is_met else f"{text}. Target: {benchmark.target}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])
