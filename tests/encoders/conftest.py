import numpy as np
import pytest

from lindley.core.items import Sentences
from lindley.datasets import Dataset, load
from lindley.execution import Runtime
from lindley.representations._represent import represent


def as_dataset(data):
    """Lists of words are sentences; anything else is read as `lindley.load` reads it."""
    if isinstance(data, list) and isinstance(data[0], list) and isinstance(data[0][0], str):
        items = Sentences(tuple(map(tuple, data)))
        rows = np.arange(len(items))
        return Dataset(
            "data", "upos", items, rows[:, None], rows % 2, ("a", "b"), None, None, rows, rows[:0]
        )
    return load(data)


@pytest.fixture
def representations():
    def make(data, spec, fit_on=None, seed=0, name=None, **options):
        dataset = as_dataset(data)
        fit_on = dataset.train if fit_on is None else np.asarray(fit_on)
        return represent(
            dataset,
            spec,
            fit_on=fit_on,
            seed=seed,
            name=name,
            runtime=Runtime(**{"progress": False, **options}),
        )

    return make


@pytest.fixture
def encode(representations):
    """The inputs of every example under one spec."""

    def run(data, spec, **options):
        (representation,) = representations(data, spec, **options)
        return representation.inputs(np.arange(len(representation.rows)))

    return run


@pytest.fixture
def treebank(tmp_path):
    """A folder of three splits, where each word's head is the word before it."""
    texts = {
        "train": ["owls hunt mice", "mice chase mice", "a b"],
        "dev": ["b a c"],
        "test": ["owls chase a", "c c"],
    }
    folder = tmp_path / "UD_Tiny"
    folder.mkdir()
    for split, sentences in texts.items():
        blocks = [
            f"# sent_id = {split}{index}\n"
            + "".join(
                f"{n + 1}\t{word}\t_\t{'NOUN' if n % 2 else 'VERB'}\tX{n}\t_\t{n}\t"
                f"{('obj' if n % 2 else 'nsubj') if n else 'root'}\t_\t_\n"
                for n, word in enumerate(sentence.split())
            )
            for index, sentence in enumerate(sentences)
        ]
        (folder / f"xx-ud-{split}.conllu").write_text("\n".join(blocks), encoding="utf-8")
    return folder
