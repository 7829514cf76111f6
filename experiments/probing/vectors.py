"""Extract a model's vector of every word of a treebank once, as the preset reads it.

Run: LINDLEY_DATA=FOLDER python -m experiments.probing.vectors english mbert VECTORS

It writes VECTORS/english-mbert.npy, which `run.py --vectors VECTORS` and the benchmarks'
`--english-vectors` read. Unlike the cache, the file outlasts a change to the encoders' code.
"""

import argparse
from pathlib import Path

import numpy as np

from experiments.probing.run import LANGUAGES, MODELS, treebank, vectors_file
from lindley.core.files import atomic
from lindley.datasets import load_pimentel2021
from lindley.execution import Runtime
from lindley.representations import represent_one


def main() -> None:
    """Write the file that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", help="where the model runs, such as cuda")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    dataset, spec = load_pimentel2021(treebank(options.language)), MODELS[options.model]
    with Runtime(options.device) as runtime:
        words = represent_one(dataset, spec, fit_on=dataset.train, seed=0, runtime=runtime).source
        words.prepare(rows := np.arange(len(dataset.items)))
        path = vectors_file(options.folder, options.language, options.model)
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.save(file, words.vectors(rows))


if __name__ == "__main__":
    main()
