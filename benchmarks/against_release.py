"""The waits that users meet first, against the release: a default `probe`, and the demo."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from benchmarks.extraction import MODEL
from benchmarks.harness import Bench, Benchmark, Finding, Run, command, data_folder, faster
from benchmarks.released import released

# Of about 3 bits that the vectors yield.
_TOLERANCE = 0.05


def measure_turkish(bench: Bench) -> Iterator[Finding]:
    """From an `embed` file, so that neither side runs the model."""
    treebank = data_folder() / "ud-2.6" / "UD_Turkish-IMST"
    source = bench.turkish_vectors or lindley.embed(treebank, rep=f"hf:{MODEL}").arrays
    path = _shrunk(bench, source)
    (ours, our_folder), (theirs, their_folder) = _both(bench, "probe", str(path))
    yield faster(ours, [theirs], 3)
    own, other = map(_losses, (our_folder, their_folder))
    for where, at in (("over all sizes", slice(None)), ("at the full size", slice(-1, None))):
        mine, peer = own[at].mean(), other[at].mean()
        yield Finding(f"{mine:.3f} bits against {peer:.3f} {where}", mine <= peer + _TOLERANCE)


def measure_demo(bench: Bench) -> Iterator[Finding]:
    """With both reports written."""
    (ours, _), (theirs, _) = _both(bench, "demo")
    yield faster(ours, [theirs], 2)


def _both(bench: Bench, *arguments: str) -> Iterator[tuple[Run, Path]]:
    """Our run and then the release's, each with an empty cache, and the folder that it wrote."""
    for title, contender in (("Lindley", command), ("the release", released(command))):
        folder = Path(tempfile.mkdtemp(dir=bench.folder))
        flags = ["--out", str(folder / "run")]
        yield (
            bench.run(title, contender, str(folder / "cache"), [*arguments, *flags]),
            folder / "run",
        )


def _shrunk(bench: Bench, source: str | Mapping[str, np.ndarray]) -> Path:
    arrays = np.load(source) if isinstance(source, str) else source
    kept = {name: values[: bench.scaled(len(values))] for name, values in arrays.items()}
    np.savez(path := bench.folder / "turkish.npz", **kept)
    return path


def _losses(folder: Path) -> pl.Series:
    """The mean log loss at each size."""
    means = pl.read_csv(folder / "curves.csv").group_by("n").agg(pl.mean("conditional_entropy"))
    return means.sort("n")["conditional_entropy"]


BENCHMARKS = [
    Benchmark(
        "turkish",
        "The default `probe` on Turkish `upos`, from vectors",
        f"3 times as fast as the release; log loss within {_TOLERANCE} bits",
        measure_turkish,
    ),
    Benchmark("demo", "`lindley demo`", "Twice as fast as the release", measure_demo),
]
