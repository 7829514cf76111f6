"""A fitted transform on the rows of a new data set."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lindley.core.arrays import Ints, release_pages
from lindley.core.items import Numbers, Pairs
from lindley.datasets import Dataset
from lindley.encoders import (
    Beside,
    Encoding,
    Paired,
    Pretrained,
    Projection,
    Transform,
    UserFunction,
    call_encoder,
    of_pairs,
    projected,
    side_by_side,
    take_rows,
    text_and_rest,
    texts_of_pairs,
)
from lindley.execution import Runtime
from lindley.representations._extraction import extracted


def applied(
    transform: Transform, dataset: Dataset, runtime: Runtime | None
) -> Callable[[Ints], Encoding]:
    """What encodes the data's rows, chunk by chunk. With a `runtime`, the cache is used."""
    items = dataset.items
    if isinstance(transform, Pretrained) and runtime is not None:
        return extracted(transform, dataset, runtime)
    if isinstance(transform, Projection):
        base = applied(transform.base, dataset, runtime)
        return partial(projected, base, transform.mean, transform.axes)
    if isinstance(transform, Beside):
        texts, rest = text_and_rest(items)
        of_text = applied(transform.text, replace(dataset, items=texts), runtime)
        return lambda rows: side_by_side(of_text(rows), transform.rest(rest, rows))
    if isinstance(transform, Paired) and isinstance(items, Pairs):
        texts, positions = texts_of_pairs(items)
        of_text = applied(
            transform.text, replace(dataset, items=texts, item_rows=positions), runtime
        )
        return lambda rows: of_pairs(of_text(positions[rows].ravel()), positions, rows)
    if isinstance(transform, UserFunction):  # It takes all the items, so it is called only once.
        vectors = call_encoder(transform.function, items, transform.name)
        return lambda rows: Encoding(take_rows(vectors, rows))

    def encode(rows: Ints) -> Encoding:
        encoding = transform(items, rows)
        if isinstance(items, Numbers):
            release_pages(items.values)
        return encoding

    return encode
