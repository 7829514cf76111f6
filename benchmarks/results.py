"""The saved results, and the tables that docs/methods/measurements.md shows of them."""

import json
import os
import platform
import re
import subprocess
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
_HEADERS = {
    "timings": ["Work", "Peer", "Shell", "Shell ×100", "Python", "Python ×100", "Quality, %"],
    "growth": ["Work", "Seconds", "Growth", "GB"],
    "targets": ["Benchmark", "Measured"],
}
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
        "commit": _commit(),
        "hardware": hardware(),
        "software": ", ".join(software),
        "findings": [{**each._asdict(), "holds": bool(each.holds)} for each in findings],
        "runs": [
            {
                "title": run.title,
                "seconds": run.seconds and float(f"{run.seconds:.3g}"),
                "whole_seconds": float(f"{run.whole_seconds:.3g}"),
                "working_gb": round(run.working_gb, 2),
                "mapped_gb": round(run.mapped_gb, 2),
            }
            for run in runs
        ],
    }


def _commit() -> str:
    """The last commit that changed the source."""
    command = ["git", "log", "-1", "--format=%h", "--", "src"]
    found = subprocess.run(command, cwd=RESULTS.parents[1], capture_output=True, text=True)
    return found.stdout.strip() or "unknown"


def load_results() -> Results:
    """The record of each benchmark that has been run at full size."""
    return json.loads(RESULTS.read_text(encoding="utf-8")) if RESULTS.exists() else {}


def save_results(benchmarks: Collection[Benchmark], results: Results) -> None:
    """Write the records of these benchmarks, and the page's tables."""
    page = PAGE.read_text(encoding="utf-8")
    for name, text in sections(benchmarks, results).items():
        before, _, after = page.split(marker := f"<!-- {name} -->")
        page = f"{before}{marker}\n\n{text}\n{marker}{after}"
    kept = {each.name: results[each.name] for each in benchmarks if each.name in results}
    records = json.dumps(kept, indent=1, ensure_ascii=False) + "\n"
    for path, text in ((RESULTS, records), (PAGE, page)):
        with atomic(path) as scratch:
            scratch.write_text(text, encoding="utf-8")


def sections(benchmarks: Collection[Benchmark], results: Results) -> dict[str, str]:
    """Markdown for each table, and for where they were measured. A miss is bold."""
    measured = [each for each in benchmarks if each.name in results]
    tables = {
        name: _table(header, (_line(each, results) for each in measured if each.table == name))
        for name, header in _HEADERS.items()
        if any(each.table == name for each in measured)
    }
    return {**tables, "places": _places({each.name: results[each.name] for each in measured})}


def _line(benchmark: Benchmark, results: Results) -> list[str]:
    findings = results[benchmark.name]["findings"]
    findings = [each for each in findings if not (each["holds"] and each.get("is_check"))]
    cells = [each["text"] if each["holds"] else f"**{each['text']}**" for each in findings]
    if benchmark.table != "targets":
        return [benchmark.work, *cells]
    is_met = all(each["holds"] for each in findings)
    target = "" if is_met else f". Target: {benchmark.target}"
    return [f"`{benchmark.name}`: {benchmark.work}", "; ".join(cells) + target]


def _places(results: Results) -> str:
    """The hardware; `results.json` has that of each benchmark, and its commit."""
    machines = " or ".join(dict.fromkeys(each["hardware"] for each in results.values()))
    return f"Measured on {machines}. `benchmarks/results.json` has each run's commit.\n"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])
