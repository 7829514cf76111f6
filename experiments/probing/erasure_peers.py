"""The erasure beside that of `concept-erasure`, and entity F1 beside seqeval's.

pip install --no-deps concept-erasure seqeval; python -m experiments.probing.erasure_peers
"""

import numpy as np
import torch
from concept_erasure import LeaceEraser
from seqeval.metrics import f1_score

from lindley.probing import fit_erasures, pointwise_entity_f1

TAGS = ["O", *(f"{role}-{kind}" for role in "BIES" for kind in ("PER", "LOC"))]


def erasure_gap(n: int, width: int, n_classes: int, rng: np.random.Generator) -> float:
    """The largest difference between the two on new rows, with the peer's default settings."""
    labels = np.eye(n_classes)[rng.integers(n_classes, size=2 * n)]
    vectors = rng.normal(size=(2 * n, width)) + labels @ rng.normal(size=(n_classes, width))
    vectors = vectors @ (rng.normal(size=(width, width)) * np.geomspace(0.1, 3, width))
    (ours,) = fit_erasures(vectors[:n], [labels[:n]])
    theirs = LeaceEraser.fit(torch.tensor(vectors[:n]), torch.tensor(labels[:n]))
    new = vectors[n:]
    return np.abs(new - ours.change(new) - theirs(torch.tensor(new)).numpy()).max()


def f1_gap(n_tags: int, rng: np.random.Generator) -> float:
    """The difference on 20 random sentences, ill-formed spans included."""
    labels = rng.integers(n_tags, size=(20, 6))
    guesses = np.where(rng.random(labels.shape) < 0.7, labels, rng.permutation(labels))
    is_first = np.arange(labels.size) % 6 == 0
    ours = pointwise_entity_f1(guesses.ravel(), labels.ravel(), TAGS, is_first).mean()
    return abs(ours - f1_score(*(np.array(TAGS)[each].tolist() for each in (labels, guesses))))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for shape in [(3_200, 32, 2), (2_000, 256, 17), (100, 256, 2)]:
        print("Erasure of {:,} rows, {} wide, {} classes:".format(*shape), erasure_gap(*shape, rng))
    print("Entity F1:", max(f1_gap(n_tags, rng) for n_tags in (5, 9) for _ in range(200)))
