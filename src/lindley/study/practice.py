"""A small pool without labels, for trying `lindley label` with no data of one's own."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from lindley.core.files import atomic


def write_practice_pool(folder: Path) -> Path:
    """Put scikit-learn's handwritten digits into `folder`, and return the file."""
    path = folder / "unlabelled-digits.npz"
    with atomic(path) as scratch:
        np.savez_compressed(scratch, x=load_digits().images.astype(np.uint8))
    return path
