"""A fitted transform on the rows of a new data set."""

from collections.abc import Callable

from lindley.core.arrays import Ints, release_pages
from lindley.core.items import Numbers
from lindley.datasets import Dataset
from lindley.encoders import Encoding, Pretrained, Transform, UserFunction, call_encoder, take_rows
from lindley.execution import Runtime
from lindley.representations._extraction import extracted


def applied(
    transform: Transform, dataset: Dataset, runtime: Runtime | None
) -> Callable[[Ints], Encoding]:
    """What encodes the data's rows, chunk by chunk. With a `runtime`, the cache is used."""
    items = dataset.items
    if isinstance(transform, Pretrained) and runtime is not None:
        return extracted(transform, dataset, runtime)
    if isinstance(transform, UserFunction):  # It takes all the items, so it is called only once.
        vectors = call_encoder(transform.function, items, transform.name)
        return lambda rows: Encoding(take_rows(vectors, rows))

    def encode(rows: Ints) -> Encoding:
        encoding = transform(items, rows)
        if isinstance(items, Numbers):
            release_pages(items.values)
        return encoding

    return encode
