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
    """Markdown: the targets, the runs behind them, and where those were made."""
    targets = (
        [f"`{each.name}`", each.work, each.target, *_verdict(results.get(each.name))]
        for each in benchmarks
    )
    parts = [_table(["Name", "Work", "Target", "Measured", "Met"], targets)]
    if found := {each.name: results[each.name] for each in benchmarks if each.name in results}:
        runs = ([f"`{name}`", *_cells(run)] for name in found for run in found[name]["runs"])
        parts.append(_table(["Name", "Run", "Seconds", "Working memory, GB", "Mapped, GB"], runs))
    places: dict[str, list[str]] = {}
    for name, result in found.items():
        places.setdefault(f"{result['hardware']}; {result['software']}", []).append(f"`{name}`")
    for place, names in places.items():
        parts.append(f"Measured on {place}{'' if len(places) == 1 else ': ' + ', '.join(names)}.\n")
    return "\n" + "\n".join(parts) + "\n"


def _verdict(result: dict[str, Any] | None) -> list[str]:
    if result is None:
        return ["Not run", ""]
    findings = result["findings"]
    texts = [each["text"] if each["holds"] else f"**{each['text']}**" for each in findings]
    return ["; ".join(texts), "Yes" if all(each["holds"] for each in findings) else "**No**"]


def _cells(run: dict[str, Any]) -> list[str]:
    if run["seconds"] is None:
        return [run["title"], "Stopped at the memory cap", f"Over {run['working_gb']:.0f}", ""]
    return [run["title"], f"{run['seconds']:g}", *(f"{run[k]:.2f}" for k in run if "_gb" in k)]


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])
