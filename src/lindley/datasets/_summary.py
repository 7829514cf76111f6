"""What a saved run says of its data."""

from typing import Any

import numpy as np

from lindley.core.items import Sentences
from lindley.core.label_types import CLASSES, type_of
from lindley.core.units import Unit, per_nat
from lindley.datasets._dataset import Dataset, label_set, labels_of
from lindley.datasets._evaluation import has_label_shift


def describe_data(dataset: Dataset, unit: Unit) -> dict[str, Any]:
    """What a saved run says of its data, which has a test split."""
    groups, test = dataset.groups, dataset.test
    group_name = "sentences" if isinstance(dataset.items, Sentences) else "groups"
    entropy = type_of(dataset).entropy(labels_of(dataset, test))
    majority = {"majority_accuracy": float(np.bincount(dataset.labels[test]).max() / len(test))}
    return {
        "name": dataset.name,
        "task": dataset.task,
        "label_type": dataset.label_type,
        "classes": list(label_set(dataset)),
        "n_train": len(dataset.train),
        "n_test": len(test),
        "n_test_groups": len(test if groups is None else np.unique(groups[test])),
        "group_name": "examples" if groups is None else group_name,
        "label_entropy": entropy and per_nat(unit) * entropy,
        **(majority if type_of(dataset) is CLASSES else {}),
        "label_shift": has_label_shift(dataset),
        "digest": dataset.digest,
    }
