"""Which examples a curve's points learn from: the first n of one ordering."""

from collections.abc import Iterable
from numbers import Integral
from typing import Literal, TypeAlias, get_args

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify, unknown_name
from lindley.core.seeds import stream

Order: TypeAlias = Literal["random", "file"]

_N_SIZES = 25


def choose_sizes(asked: Iterable[int | Literal["all"]] | None, n_examples: int) -> list[int]:
    """Rising, distinct sizes up to `n_examples`; by default about 25, log-spaced from 1."""
    if asked is None:
        return sorted({round(size) for size in np.geomspace(1, n_examples, _N_SIZES).tolist()})
    if isinstance(asked, str) or not isinstance(asked, Iterable):
        raise InputError(
            f"The sizes are {asked!r}; give a list of whole numbers, such as [10, 'all']."
        )
    sizes = [n_examples if size == "all" else size for size in asked]
    if not sizes or not all(isinstance(size, Integral) and int(size) >= 0 for size in sizes):
        raise InputError(f"The sizes are {sizes}; give whole numbers from 0 up, or 'all'.")
    if (largest := max(sizes)) > n_examples:
        notify(
            f"Sizes up to {largest:,} were asked for, but there are {n_examples:,} training "
            "examples. The curves end there."
        )
    return sorted({min(int(size), n_examples) for size in sizes})


def ordering(n_examples: int, order: Order, seed: int, repeat: int) -> Ints:
    """The positions of the examples in the order that one repeat learns them."""
    if order not in get_args(Order):
        raise unknown_name("order", order, get_args(Order))
    if order == "file":
        return np.arange(n_examples)
    return stream(seed, "order", repeat).permutation(n_examples)


def random_half(n_examples: int, groups: Ints | None, seed: int, repeat: int) -> Ints:
    """The positions of half the examples, drawn by whole groups; at most one group is cut."""
    rng = stream(seed, "half", repeat)
    order = rng.permutation(n_examples)
    if groups is not None:
        names, group_of = np.unique(groups[order], return_inverse=True)
        order = order[rng.permutation(len(names))[group_of].argsort(kind="stable")]
    # An agent may take any stretch of its examples for a random sample.
    return rng.permutation(order[: n_examples // 2])
