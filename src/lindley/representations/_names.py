"""The names of classes, as vectors that can be compared with the examples' own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lindley.core.arrays import Floats
from lindley.core.items import Texts
from lindley.datasets import Dataset
from lindley.encoders import Beside, Pretrained
from lindley.execution import Runtime
from lindley.representations._applying import applied
from lindley.representations._representation import Representation


def encode_names(
    representation: Representation, dataset: Dataset, names: Sequence[str], runtime: Runtime
) -> Floats | None:
    """`[name, feature]`, for so many of the first features of the representation's inputs.

    Those are a pretrained model's, if there is one, and otherwise all. The result is None for a
    representation that reads no single texts.
    """
    transform = representation.source.transform
    while isinstance(transform, Beside):
        transform = transform.text
    if isinstance(transform, Pretrained):
        reads_texts = transform.settings.kind == "texts"
    else:
        reads_texts = isinstance(dataset.items, Texts) and representation.schema is None
    if not reads_texts:
        return None
    rows = np.arange(len(names))
    texts = replace(dataset, items=Texts(tuple(names)), item_rows=rows[:, None])
    return applied(transform, texts, runtime)(rows).vectors
