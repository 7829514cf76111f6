"""Whether `novelty` finds withheld classes: `python -m experiments.novelty`. It takes minutes."""

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

import lindley
from experiments.files import Rows, data_folder, rewrite_page

_MINILM = "onnx:Xenova/all-MiniLM-L6-v2"
_MOST_TRAINING, _MOST_TEST = 10_000, 3000


def data_sets():
    """By name, the arrays `x_train, y_train, x_test, y_test`."""
    folder = data_folder()
    return {
        "Banking77, MiniLM": lindley.embed(folder / "texts/banking77.csv.gz", rep=_MINILM).arrays,
        "MNIST, pixels": np.load(folder / "mnist.npz"),
        "CIFAR-10, DINOv2": np.load(folder / "cifar10-dinov2.npz"),
    }


def sample(arrays, split, most):
    """Flat inputs and their labels."""
    inputs, labels = arrays[f"x_{split}"], arrays[f"y_{split}"]
    rows = np.random.default_rng(0).permutation(len(labels))[:most]
    return inputs[rows].reshape(len(rows), -1).astype(np.float32), labels[rows]


def measure(arrays):
    """With each tenth of the classes withheld in turn: the AUROCs, and the shares above 0.95."""
    inputs, labels = sample(arrays, "train", _MOST_TRAINING)
    new, truth = sample(arrays, "test", _MOST_TEST)
    cosines = normalize(new) @ normalize(inputs).T
    distances = np.square(inputs).sum(axis=1) - 2 * new @ inputs.T + np.square(new).sum(1)[:, None]
    for withheld in np.array_split(np.random.default_rng(1).permutation(np.unique(labels)), 10):
        is_kept, is_new = ~np.isin(labels, withheld), np.isin(truth, withheld)
        model = lindley.fit((inputs[is_kept], labels[is_kept]), progress=False)
        scores = (
            novelty := model.novelty(new),
            distances[:, is_kept].min(axis=1),
            -cosines[:, is_kept].max(axis=1),
        )
        shares = (np.mean(novelty[rows] > 0.95) for rows in (is_new, ~is_new))
        yield *(roc_auc_score(is_new, each) for each in scores), *shares


def novelty_table() -> Rows:
    """The means over the ten fits."""
    yield (
        "Data",
        "`novelty`",
        "Nearest row",
        "By cosine",
        "New rows above 0.95",
        "Other rows",
    )
    for name, arrays in data_sets().items():
        *aurocs, found, false = np.mean(list(measure(arrays)), axis=0)
        yield name, *(f"{each:.3f}" for each in aurocs), f"{found:.0%}", f"{false:.1%}"


if __name__ == "__main__":
    rewrite_page("guides/models.md", [novelty_table])
