"""Small learnable data of every kind, as files."""

import numpy as np
import polars as pl
import pytest
from PIL import Image

WORDS = [
    ["owl", "hawk", "wing", "nest"],
    ["cod", "eel", "fin", "reef"],
    ["ant", "bee", "hive", "web"],
]
NAMES = ["bird", "fish", "insect"]


def _sentences(labels, rng):
    return [[*rng.choice(WORDS[label], 2), rng.choice(["the", "a", "some"])] for label in labels]


def _images(labels, rng):
    images = rng.integers(80, size=(len(labels), 8, 8), dtype=np.uint8)
    for image, label in zip(images, labels, strict=True):
        image[:, 2 * label : 2 * label + 2] += 150
    return images


def _numbers(labels, rng):
    return {
        "weight": 100 * (labels + rng.normal(size=len(labels)) / 2),
        "age": rng.random(len(labels)),
    }


def _write(kind, place, labels, rng):
    names = np.array(NAMES)[labels]
    if kind in ("array", "pixels"):
        inputs = (
            _images(labels, rng) if kind == "pixels" else np.c_[*_numbers(labels, rng).values()]
        )
        np.savez(place := place.with_suffix(".npz"), x=inputs, y=labels)
    elif kind == "images":
        for number, (image, name) in enumerate(zip(_images(labels, rng), names, strict=True)):
            (place / name).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(place / name / f"{number}.png")
    elif kind == "treebank":
        blocks = [
            f"1\t{first}\t_\t{name}\t_\t_\t2\t{name}\t_\t_\n2\t{second}\t_\t{name}\t_\t_\t0\troot\t_\t_\n"
            f"3\t{last}\t_\tDET\t_\t_\t2\tdet\t_\t_\n"
            for (first, second, last), name in zip(_sentences(labels, rng), names, strict=True)
        ]
        (place := place.with_suffix(".conllu")).write_text("\n".join(blocks))
    else:
        texts = [" ".join(words) for words in _sentences(labels, rng)]
        columns = {"question": texts} if kind == "texts" else _numbers(labels, rng)
        if kind == "mixed":
            columns["home"] = [str(rng.choice(WORDS[label][2:])) for label in labels]
            columns["age"] = pl.Series(columns["age"]).scatter([1], None)
        pl.DataFrame({**columns, "label": names}).write_csv(place := place.with_suffix(".csv"))
    return place


@pytest.fixture(scope="session")
def write_data():
    """`write_data(kind, place, n)` writes n labelled rows, and returns their path."""

    def write(kind, place, n, seed=0):
        place.parent.mkdir(parents=True, exist_ok=True)
        return _write(kind, place, np.arange(n) % 3, np.random.default_rng(seed))

    return write


@pytest.fixture(scope="session")
def write_word_vectors():
    def write(path):
        rng = np.random.default_rng(0)
        lines = [
            " ".join([word, *map(str, np.eye(3)[label] + rng.normal(size=3) / 9)])
            for label, words in enumerate(WORDS)
            for word in words
        ]
        path.write_text("\n".join(lines))
        return f"vectors:{path}"

    return write
