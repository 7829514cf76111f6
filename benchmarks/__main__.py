"""Measure speed and memory, and write the tables of docs/methods/measurements.md."""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

from benchmarks import (
    activations,
    audit,
    curves,
    exact,
    extraction,
    growth,
    keeping,
    models,
    page,
    scores,
    screens,
    selecting,
    tags,
    texts,
    timings,
)
from benchmarks.harness import Bench
from benchmarks.results import hardware, load_results, record, save_results, sections

BENCHMARKS = {
    benchmark.name: benchmark
    for module in (
        timings,
        growth,
        screens,
        scores,
        curves,
        extraction,
        texts,
        activations,
        keeping,
        selecting,
        models,
        tags,
        page,
        audit,
        exact,
    )
    for benchmark in module.BENCHMARKS
}


def parse() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"any of {', '.join(BENCHMARKS)}; by default all without a result on this hardware",
    )
    add("--scale", type=float, default=1, help="shrink the work to this share, and save nothing")
    add("--processor-time", action="store_true", help="for a busy machine; saves nothing")
    add("--inputs", type=Path, metavar="DIR", help="keep the inputs here, for the next run")
    add("--memory-cap", type=float, default=8, metavar="GB", help="stop a run that needs more")
    add("--english-vectors", metavar="FILE.npy", help="multilingual BERT's, if they are at hand")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if not (options.scale > 0 and options.memory_cap > 0):
        parser.error("--scale and --memory-cap need a number above 0")
    if sys.platform != "linux":
        parser.error("memory is read from /proc, so the benchmarks need Linux")
    return options


def main() -> int:
    """Run the benchmarks; the status is 1 if any could not be completed."""
    options, saved, machine = parse(), load_results(), hardware()
    is_full = options.scale == 1 and not options.processor_time
    done = [name for name in saved if is_full and saved[name]["hardware"] == machine]
    results, failed = saved if is_full else {}, []
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.inputs or Path(scratch)).mkdir(exist_ok=True)
        for name in options.names or [name for name in BENCHMARKS if name not in done]:
            print(name, file=sys.stderr)
            bench = Bench(
                folder,
                options.scale,
                options.memory_cap,
                options.english_vectors,
                options.processor_time,
            )
            try:
                results[name] = record(list(BENCHMARKS[name].measure(bench)), bench.runs)
            except Exception:  # noqa: BLE001 - the other benchmarks are still worth their time
                traceback.print_exc()
                failed.append(name)
            if is_full:
                save_results(BENCHMARKS.values(), results)
    shown = [BENCHMARKS[name] for name in options.names or BENCHMARKS]
    print(*sections(shown, results).values(), sep="\n")
    if failed:
        print(f"Not completed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
