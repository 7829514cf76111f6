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

# Such models were trained on captions, and place a bare word less well (Radford et al. 2021).
_CAPTION = "a photo of a {}."


def encode_names(
    representation: Representation, dataset: Dataset, names: Sequence[str], runtime: Runtime
) -> Floats | None:
    """`[name, feature]`, or None for a representation that reads no single texts.

    The features are those of the pretrained model, which come first in the inputs; without one,
    they are all. For images, the names go through the text half of a model such as CLIP.
    """
    transform = representation.source.transform
    while isinstance(transform, Beside):
        transform = transform.text
    if not isinstance(transform, Pretrained):
        reads_texts = isinstance(dataset.items, Texts) and representation.schema is None
    elif (settings := transform.settings).for_text:
        reads_texts = settings.kind == "texts"
    else:
        # Only the model's own embedding lies in the space that its two halves share.
        is_shared = representation.provenance["pooling"] == "own"
        reads_texts = is_shared and "text_config" in settings.checkpoint.json("config.json")
        transform = replace(transform, settings=replace(settings, kind="texts", image_side=None))
        names = list(map(_CAPTION.format, names))
    if not reads_texts:
        return None
    rows = np.arange(len(names))
    texts = replace(dataset, items=Texts(tuple(names)), item_rows=rows[:, None])
    return applied(transform, texts, runtime)(rows).vectors
