"""Rows that are near copies of each other, such as retweets or repeated measurements.

A copy gives its twin's label away, so whatever leaves a row out must leave its copies out too.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.examples import Examples
from lindley.core.scaling import RobustScaling
from lindley.core.seeds import stream

# Copies are closer than a third of the distance from each of them to its tenth neighbour. Rows
# within half of it may only share a template, so they count only where many rows have a copy.
_SURELY, _PERHAPS, _NEIGHBOUR, _MANY = 1 / 3, 1 / 2, 10, 0.2
# A link too many costs little, so up to this share of them may be due to chance.
_FALSE_DISCOVERIES = 0.5
_LARGEST_FAMILY, _FEWEST_LARGE_FAMILIES = 100, 15
_LEAF, _TREES, _WIDTH = 1024, 3, 128
# A squared distance below this is rounding, where rows have a norm of about 1.
_EQUAL = 1e-10
_MOST_TIES_BY_CHANCE = 0.1
_LARGEST_JOINED_SHARE = 0.2


def with_copies_grouped(examples: Examples, pool: NDArray[Any], others: Ints) -> Examples:
    """`examples`, with groups that also keep near copies together.

    Args:
        examples: Their own groups stay whole.
        pool: The inputs that they were chosen from.
        others: Its other rows. Beside few examples, they show how close unrelated rows can be.
    """
    inputs, n = examples.inputs, len(examples)
    if n < _LEAF:
        sample = stream(0, "copies").choice(others, min(_LEAF - n, len(others)), replace=False)
        inputs = np.concatenate([inputs, pool[np.sort(sample)]])
    families = near_copies(inputs)[:n]
    if not _are_copies(families, examples):
        return examples
    blocks = joined(examples.blocks, families)
    # A few copies can chain many groups together, and then little would be left to learn from.
    if examples.groups is not None and np.bincount(blocks).max() > _LARGEST_JOINED_SHARE * n:
        return examples
    return replace(examples, groups=blocks)


def joined(first: Ints, second: Ints) -> Ints:
    """The finest blocks, numbered from 0, that split the groups of neither grouping."""
    left, right = (np.unique(each, return_inverse=True)[1] for each in (first, second))
    n = len(left)
    return np.unique(_components(np.stack([left, n + right]), 2 * n)[left], return_inverse=True)[1]


def near_copies(inputs: NDArray[Any]) -> Ints:
    """`[row]`, equal for the rows of a family of near copies. The cost is about linear."""
    if (n := len(inputs)) <= 2 * _NEIGHBOUR:
        return np.arange(n)
    inputs, rng = inputs.reshape(n, -1), stream(0, "copies")
    points, ties_count = _points(inputs, rng), not _tie_by_chance(inputs)
    of_few, of_many = [], []
    for _ in range(1 if n <= _LEAF else _TREES):
        distances = np.empty((n, 2 * _NEIGHBOUR))
        neighbours = np.empty(distances.shape, np.intp)
        for rows in _leaves(points, np.arange(n), rng):
            nearest, apart = _nearest(points[rows])
            neighbours[rows] = rows[nearest[:, : 2 * _NEIGHBOUR]]
            distances[rows] = apart[:, : 2 * _NEIGHBOUR]
            of_many.append(rows[_links_before_gap(nearest, apart, ties_count=ties_count)])
        of_few.append(_links(neighbours, distances, ties_count=ties_count))
    are_replicates = _are_of_one_size(_components(np.hstack(of_many), n))
    return _components(np.hstack(of_few + of_many * are_replicates), n)


def _links_before_gap(neighbours: Ints, distances: Floats, *, ties_count: bool) -> Ints:
    """`[2, link]`: a row with ten or more neighbours before a wide gap, and the first of those."""
    nearer, farther = distances[:, :-1], distances[:, 1:]
    is_gap = (nearer < _SURELY * farther) & (ties_count | (nearer > 0))
    is_gap[:, : _NEIGHBOUR - 1] = False
    rows = np.flatnonzero(is_gap.any(axis=1))
    firsts = np.minimum.accumulate(neighbours[rows], axis=1)
    return np.stack([rows, firsts[np.arange(len(rows)), is_gap[rows].argmax(axis=1)]])


def _are_of_one_size(families: Ints) -> bool:
    """Whether most rows lie in large families whose sizes are more alike than by chance.

    A large family may be a common kind of input, which new rows have too. But the counts of such
    kinds vary by their square root at least, while replicates are made in equal numbers.
    """
    sizes = np.bincount(families)
    usual = np.median(sizes[families])
    alike = sizes[(np.abs(sizes - usual) <= np.sqrt(usual) / 3) & (sizes > _NEIGHBOUR)]
    return bool(len(alike) >= _FEWEST_LARGE_FAMILIES and alike.sum() > len(families) / 2)


def _links(neighbours: Ints, distances: Floats, *, ties_count: bool) -> Ints:
    """`[2, link]`, the pairs that are close, and closer than chance would have them.

    In d dimensions, a neighbour lies within a share r of the distance to the tenth with a
    probability of r^d. So in few dimensions, many independent rows are close. With those
    probabilities as p-values, the procedure of Benjamini & Hochberg (1995) sets the threshold.
    """
    reach, farthest = distances[:, _NEIGHBOUR - 1], distances[:, -1]
    rows, ranks = np.nonzero(np.broadcast_to(reach[:, None] > 0, (len(reach), _NEIGHBOUR - 1)))
    if not len(rows):
        return np.empty((2, 0), np.intp)
    others, apart = neighbours[rows, ranks], distances[rows, ranks]
    # Twice as many rows lie within a distance that is 2^(1/d) times as long.
    growth = np.log(farthest[reach > 0] / reach[reach > 0]).mean()
    shares = apart / np.maximum(np.minimum(reach[rows], reach[others]), _EQUAL)
    shares[(reach[others] == 0) | ((apart == 0) & (not ties_count))] = 1
    are_many = np.count_nonzero(shares[ranks == 0] < _SURELY) > _MANY * len(reach)
    is_close = shares < (_PERHAPS if are_many else _SURELY)
    p_values = np.where(is_close, shares.clip(max=1) ** (np.log(2) / max(growth, _EQUAL)), 1)
    rising = np.sort(p_values)
    passes = rising <= _FALSE_DISCOVERIES * np.arange(1, len(rising) + 1) / len(rising)
    is_link = p_values <= rising[passes].max(initial=-1)
    return np.stack([rows[is_link], others[is_link]])


def _points(inputs: NDArray[Any], rng: np.random.Generator) -> Floats:
    """The rows as an agent scales them, and projected at random if they are wide."""
    n, width = inputs.shape
    # A missing value is for the representation to fill in or to refuse.
    finite = partial(np.nan_to_num, posinf=0, neginf=0)
    scaling = RobustScaling.fit(finite(inputs[:: 1 + n // (2 * _LEAF)]))
    axes = rng.normal(size=(width, _WIDTH)) / np.sqrt(_WIDTH) if width > _WIDTH else np.eye(width)
    points, axes = np.empty((n, axes.shape[1]), np.float32), axes.astype(np.float32)
    for rows in row_chunks(n, width):
        points[rows] = scaling(finite(inputs[rows])) @ axes
    return points


def _tie_by_chance(inputs: NDArray[Any]) -> bool:
    """Whether the features have so few values that independent rows are often equal."""
    n_ties = float(len(inputs))
    for column in inputs.T:
        n_ties *= np.square(np.unique(column, return_counts=True)[1] / len(inputs)).sum()
        if n_ties < _MOST_TIES_BY_CHANCE:
            return False
    return True


def _leaves(points: Floats, rows: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """`rows` in small parts that seldom separate close points: a random projection tree."""
    if len(rows) <= _LEAF:
        yield rows
        return
    sample = points[rng.choice(rows, 4 * _WIDTH)]
    sample -= sample.mean(axis=0)
    # Along a direction of wide spread, the difference between two copies counts least.
    direction = sample.T @ (sample @ sample[0])
    for half in np.array_split(rows[np.argsort(points[rows] @ direction)], 2):
        yield from _leaves(points, half, rng)


def _nearest(points: Floats) -> tuple[Ints, Floats]:
    """`[point, neighbour]`: the nearest others, and their rising distances."""
    centred = points - np.median(points, axis=0).astype(np.float64)
    norms = np.square(centred).sum(axis=1)
    squares = norms[:, None] + norms - 2 * centred @ centred.T
    np.fill_diagonal(squares, np.inf)
    n_kept = min(_LARGEST_FAMILY, len(points) - 1)
    nearest = squares.argpartition(n_kept - 1, axis=1)[:, :n_kept]
    nearest = np.take_along_axis(nearest, np.take_along_axis(squares, nearest, 1).argsort(1), 1)
    squares = np.take_along_axis(squares, nearest, 1)
    return nearest, np.sqrt(np.where(squares < _EQUAL, 0, squares))


def _components(links: Ints, n: int) -> Ints:
    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(n, n))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def _are_copies(families: Ints, examples: Examples) -> bool:
    """Whether there are families, other than small classes that each lie in one tight cluster."""
    in_family = np.bincount(families)[families] > 1
    if not in_family.any() or not examples.classes:
        return bool(in_family.any())
    labels = examples.labels
    rows, labels = np.nonzero(labels) if examples.are_tags else (np.arange(len(labels)), labels)
    labels_of_families = np.unique(np.c_[labels, families[rows]], axis=0)[:, 0]
    is_whole_class = np.bincount(labels_of_families)[labels[in_family[rows]]] == 1
    return bool(2 * is_whole_class.sum() <= len(is_whole_class))
