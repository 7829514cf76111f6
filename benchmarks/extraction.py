"""What extraction costs: its share of the machine's speed, and the memory of a layer sweep.

Run: LINDLEY_DATA=... python benchmarks/extraction.py
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODEL = "google-bert/bert-base-multilingual-cased"
WIDTH, DEPTH = 768, 12
OPERATIONS_A_PIECE = 2 * 12 * WIDTH**2 * DEPTH


def sweep(treebank: Path) -> None:
    """Probe every layer with a control, from an empty cache and then from a full one."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lindley", "probe", treebank, "--rep", f"hf:{MODEL}@all"]
        command += ["--control", "--repeats", "1", "--sizes", "3,10,30,100,300,1000,2000,all"]
        command += ["--out", Path(folder, "run")]
        for name in ("first run", "second run"):
            start = time.perf_counter()
            environment = {**os.environ, "LINDLEY_CACHE": folder}
            subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
            print(f"sweep, {name}: {time.perf_counter() - start:.0f} s")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"sweep, peak memory: {peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.2f} GB")


def speed(treebank: Path, n_sentences: int) -> None:
    """The model's matrix products on real pieces, against the rate of large products."""
    # Imported late: a child process starts with its parent's peak memory.
    import torch
    from transformers import AutoTokenizer

    import lindley
    from lindley.core.items import Sentences
    from lindley.encoders.huggingface import Settings, load_encoder, locate

    sentences = lindley.load(treebank).items.sentences[:n_sentences]
    pieces = AutoTokenizer.from_pretrained(MODEL)([" ".join(words) for words in sentences])
    n_pieces = sum(map(len, pieces["input_ids"]))
    encoder = load_encoder(Settings(locate(MODEL), "words"))
    start = time.perf_counter()
    encoder.encode(Sentences(sentences), [DEPTH], lambda _: None)
    rate = n_pieces * OPERATIONS_A_PIECE / (time.perf_counter() - start)

    matrix, best = torch.randn(2048, 2048), 0.0
    for _ in range(10):
        start = time.perf_counter()
        matrix @ matrix
        best = max(best, 2 * len(matrix) ** 3 / (time.perf_counter() - start))
    print(f"{n_pieces:,} pieces at {rate / 1e9:.0f} GFLOP/s: {rate / best:.0%} of a matrix product")


def main() -> None:
    """Print both measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--treebank", default="UD_Turkish-IMST")
    parser.add_argument("--sentences", type=int, default=400, help="about one shard")
    parser.add_argument("--no-sweep", action="store_true")
    options = parser.parse_args()
    treebank = Path(os.environ["LINDLEY_DATA"], "ud-2.6", options.treebank)
    if not options.no_sweep:
        sweep(treebank)
    speed(treebank, options.sentences)


if __name__ == "__main__":
    main()
