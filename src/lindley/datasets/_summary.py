"""What a saved run says of its data."""

from typing import Any

import numpy as np

from lindley.core.entropy import entropy
from lindley.core.items import Sentences
from lindley.core.units import Unit, per_nat
from lindley.datasets._dataset import Dataset, label_set
from lindley.datasets._evaluation import has_label_shift


def describe_data(dataset: Dataset, unit: Unit) -> dict[str, Any]:
    """What a saved run says of its data, which has a test split."""
    groups, test = dataset.groups, dataset.test
    group_name = "sentences" if isinstance(dataset.items, Sentences) else "groups"
    frequencies = np.bincount(dataset.labels[test]) / len(test)
    label_entropy = per_nat(unit) * float(entropy(frequencies))
    return {
        "name": dataset.name,
        "task": dataset.task,
        "label_type": dataset.label_type,
        "classes": list(label_set(dataset)),
        "n_train": len(dataset.train),
        "n_test": len(test),
        "n_test_groups": len(test if groups is None else np.unique(groups[test])),
        "group_name": "examples" if groups is None else group_name,
        "label_entropy": label_entropy if dataset.numbers is None else None,
        **({"majority_accuracy": float(frequencies.max())} if dataset.numbers is None else {}),
        "label_shift": has_label_shift(dataset),
        "digest": dataset.digest,
    }
