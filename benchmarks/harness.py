"""Running one contender in a fresh process, with its time and its peak memory."""

import inspect
import io
import multiprocessing
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

Contender: TypeAlias = Callable[..., Callable[[], Any]]
"""Imports, reads and arranges what it needs, and returns the work that is to be timed."""

_SECONDS_BETWEEN_READINGS = 0.01


class Finding(NamedTuple):
    """One measured fact, and whether it is as the target demands.

    A check of correctness is shown only where it fails.
    """

    text: str
    holds: bool = True
    is_check: bool = False


class Benchmark(NamedTuple):
    """A line of one of the page's tables. Except among `targets`, each finding is a cell."""

    name: str
    work: str
    target: str
    measure: Callable[["Bench"], Iterator[Finding]]
    table: Literal["timings", "growth", "targets"] = "targets"


@dataclass
class Run:
    """What one contender took.

    Attributes:
        title: Who did what.
        seconds: The least wall-clock time; None if it was stopped at the memory cap.
        whole_seconds: The life of its process, with starting, importing and ending.
        working_gb: The peak of the process's anonymous pages, inputs in memory included.
        mapped_gb: The peak of its resident pages of files, which the system can drop at any time.
        answer: What the work returned.
    """

    title: str
    seconds: float | None = None
    whole_seconds: float = 0
    working_gb: float = 0
    mapped_gb: float = 0
    answer: Any = None


@dataclass
class Bench:
    """The settings of one benchmark, and the runs that it has made."""

    folder: Path
    scale: float
    memory_cap_gb: float
    english_vectors: str | None = None
    by_processor: bool = False
    runs: list[Run] = field(default_factory=list)

    def scaled(self, count: int) -> int:
        """`count` at this scale."""
        return max(1, round(count * self.scale))

    def run(self, title: str, contender: Contender, *arguments: Any, repeats: int = 1) -> Run:
        """`attempt`, for work that has to finish."""
        run = self.attempt(title, contender, *arguments, repeats=repeats)
        if run.seconds is None:
            raise MemoryError(f"{title} needs more than {self.memory_cap_gb} GB.")
        return run

    def attempt(self, title: str, contender: Contender, *arguments: Any, repeats: int = 1) -> Run:
        """Time `contender(*arguments)()` in a new process, which is stopped at the memory cap."""
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        clock = time.process_time if self.by_processor else time.perf_counter
        outer_clock = _time_of_children if self.by_processor else time.perf_counter
        child = context.Process(target=_timed, args=(theirs, clock, contender, arguments, repeats))
        run, start = Run(title), outer_clock()
        child.start()
        theirs.close()
        try:
            is_done = False
            while not is_done and run.working_gb <= self.memory_cap_gb:
                is_done = ours.poll(_SECONDS_BETWEEN_READINGS)
                _read_memory(child.pid, run)
            if run.working_gb <= self.memory_cap_gb:
                run.seconds, run.answer = ours.recv()
        except EOFError:
            raise RuntimeError(f"{title} ended without an answer.") from None
        finally:
            ours.close()
            if run.seconds is None:
                child.kill()
            child.join()
        run.whole_seconds = outer_clock() - start
        self.runs.append(run)
        took = (
            "stopped" if run.seconds is None else f"{run.seconds:.3g} of {run.whole_seconds:.3g} s"
        )
        print(f"  {title}: {took}, {run.working_gb:.2f} GB", file=sys.stderr)
        return run


def data_folder() -> Path:
    """Where the real data lie."""
    if not os.environ.get("LINDLEY_DATA"):
        raise FileNotFoundError(
            "Set LINDLEY_DATA to the folder that docs/reference/development.md describes."
        )
    return Path(os.environ["LINDLEY_DATA"])


def shell(name: str, arguments: list[str], options: dict[str, Any], folder: str):
    """The contender that runs `lindley NAME` with an empty cache, and returns what it prints."""
    os.environ["LINDLEY_CACHE"] = tempfile.mkdtemp(dir=folder)
    sys.argv = ["lindley", name, *arguments]
    for keyword, value in options.items():
        flag = f"--{keyword.replace('_', '-')}"
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        sys.argv += [flag] if value is True else [flag, text]

    def work():
        from lindley.cli import main

        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as problems:
            try:
                main()
            except SystemExit as stop:
                if stop.code:
                    raise RuntimeError(problems.getvalue()) from None
        return printed.getvalue()

    return work


def function(
    name: str, arguments: list, options: dict[str, Any], folder: str, warm_up: tuple | None = None
):
    """The contender that calls `lindley.NAME` with an empty cache.

    Args:
        warm_up: The arguments and options of a small call that comes first, and makes the imports.
    """
    import lindley

    warnings.simplefilter("ignore")
    called = getattr(lindley, name)
    quiet = {"progress": False} if "progress" in inspect.signature(called).parameters else {}

    def call(arguments: list, options: dict[str, Any]) -> None:
        os.environ["LINDLEY_CACHE"] = tempfile.mkdtemp(dir=folder)
        called(*arguments, **options, **quiet)

    if warm_up:
        call(*warm_up)
    return lambda: call(arguments, options)


def peer(name: str, kind: str, arguments: list[str], options: dict[str, Any]):
    """The contender `name` of `benchmarks/peers.py`, for that `kind` of data if it takes one."""
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    warnings.simplefilter("ignore")
    peers = import_module("benchmarks.peers")
    kinds = [getattr(peers, kind)] if kind else []
    return getattr(peers, name)(*kinds, *arguments, **options)


def faster(ours: Run, peers: list[Run], times: float) -> Finding:
    """How our time compares with that of the fastest peer that finished."""
    peer = min((run for run in peers if run.seconds is not None), key=lambda run: run.seconds)
    ratio = peer.seconds / ours.seconds
    return Finding(f"{ratio:.1f} times as fast as {peer.title}", ratio >= times)


def within_memory(run: Run, gb: float) -> Finding:
    """Whether a run's working memory stayed under a limit."""
    return Finding(f"{run.working_gb:.2f} GB", run.working_gb < gb)


def growth(what: str, small: float, large: float, most: float) -> Finding:
    """By how much a cost has grown."""
    return Finding(f"{large / small:.1f} times the {what}", large <= most * small)


def agreement(error: float, limit: float, oracle: str) -> Finding:
    """How far an answer is from an independent one."""
    return Finding(f"within {error:.0e} of {oracle}", bool(error <= limit), is_check=True)


def _time_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _timed(
    parent: Connection,
    clock: Callable[[], float],
    contender: Contender,
    arguments: tuple,
    repeats: int,
) -> None:
    work, seconds = contender(*arguments), []
    for _ in range(repeats):
        start = clock()
        answer = work()
        seconds.append(clock() - start)
    parent.send((min(seconds), answer))
    with suppress(EOFError):
        parent.recv()  # It reads the last of the memory, and then hangs up.


def _read_memory(pid: int, run: Run) -> None:
    lines = map(str.split, Path(f"/proc/{pid}/status").read_text().splitlines())
    gb = {words[0]: 1024e-9 * int(words[1]) for words in lines if words[-1] == "kB"}
    if "VmHWM:" not in gb:  # The process has ended.
        return
    run.mapped_gb = max(run.mapped_gb, gb["RssFile:"] + gb["RssShmem:"])
    # The kernel's peak of both kinds together reveals a spike between two readings.
    run.working_gb = max(run.working_gb, gb["RssAnon:"], gb["VmHWM:"] - run.mapped_gb)
