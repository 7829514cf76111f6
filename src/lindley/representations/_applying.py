"""A fitted transform on the rows of a new data set."""

from collections.abc import Callable
from dataclasses import replace

from lindley import encoders
from lindley.core.arrays import Ints, release_pages
from lindley.core.items import Items, Numbers, Pairs
from lindley.datasets import Dataset
from lindley.encoders import Encoding, Transform
from lindley.execution import Runtime
from lindley.representations._extraction import extracted


def applied(
    transform: Transform, dataset: Dataset, runtime: Runtime | None
) -> Callable[[Ints], Encoding]:
    """What encodes the data's rows, chunk by chunk. With a `runtime`, the cache is used."""

    def prepared(part: Transform, items: Items) -> Transform:
        """`part` for these items only, with any pretrained model or function run on them now."""
        match part:
            case encoders.Pretrained() if runtime:
                return extracted(part, items, dataset.name, runtime)
            case encoders.UserFunction():
                vectors = part.of_all(items)
                return lambda _, rows: Encoding(encoders.take_rows(vectors, rows))
            case encoders.Projection(base):
                return replace(part, base=prepared(base, items))
            case encoders.Beside(text):
                return replace(part, text=prepared(text, encoders.text_and_rest(items)[0]))
            case encoders.Paired(text) if isinstance(items, Pairs):
                return replace(part, text=prepared(text, encoders.texts_of_pairs(items)[0]))
        return part

    ready = prepared(transform, dataset.items)

    def encode(rows: Ints) -> Encoding:
        encoding = ready(dataset.items, rows)
        if isinstance(dataset.items, Numbers):
            release_pages(dataset.items.values)
        return encoding

    return encode
