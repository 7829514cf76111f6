"""Boosted trees: the expert for sharp thresholds, skewed columns, and useless ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Self

import numpy as np
from scipy import sparse, special

from lindley.agents.gp._experts import Fit, Points, Stage, bagged, fixed_rng
from lindley.core.arrays import IN_CACHE, Floats, Ints, row_chunks, sums_by
from lindley.core.privacy import FEWEST_ROWS
from lindley.core.threads import one_thread
from lindley.core.values import plain

# At twice the usual rate, √n rounds are enough.
_RATE = 0.2
# A leaf's mean is shrunk as if it held this many more examples with a residual of 0.
_LEAF_PRIOR = 4
# These bound the cost of a tree, and their number.
_MOST_COLUMNS, _COLUMNS_PER_SPLIT = 128, 20
_MOST_ROWS, _MOST_OUTPUTS, _MOST_ROUNDS = 2000, 2, 200
# The chance that any column of an embedding stands out by luck, and trees are grown in vain.
_FALSE_ALARMS = 0.01


@plain("gp.trees")
@dataclass(frozen=True, eq=False)
class TreeScorer:
    """The sum of some trees, whose nodes are numbered throughout.

    Attributes:
        roots: Each tree's first node.
        columns: The column that each node tests.
        thresholds: The largest value that goes to a node's first child.
        children: `[node, 2]`; a leaf is its own child.
        values: `[node, output]`.
    """

    roots: Ints
    columns: Ints
    thresholds: Floats
    children: Ints
    values: Floats

    @classmethod
    def sum(cls, parts: Sequence[Self], factor: float = 1.0) -> Self:
        """The scorer that gives the sum of their scores, times `factor`."""
        starts = list(accumulate((len(part.columns) for part in parts[:-1]), initial=0))
        return cls(
            np.concatenate([part.roots + at for part, at in zip(parts, starts, strict=True)]),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.thresholds for part in parts]),
            np.concatenate([part.children + at for part, at in zip(parts, starts, strict=True)]),
            np.concatenate([part.values for part in parts]) * np.float32(factor),
        )

    @classmethod
    def average(cls, parts: Sequence[Self]) -> Self:
        """The scorer that gives the mean of their scores."""
        return cls.sum(parts, 1 / len(parts))

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[1, example, output]`."""
        scores = np.empty((1, len(points), self.values.shape[1]), points.scaled.dtype)
        values = self.values.astype(scores.dtype)
        for rows in row_chunks(len(points), IN_CACHE * len(self.roots)):
            leaves = self._leaves(points.scaled[rows])
            starts = np.arange(0, leaves.size + 1, len(self.roots))
            layout = np.ones(leaves.size, scores.dtype), leaves.ravel(), starts
            scores[0, rows] = sparse.csr_array(layout, (len(leaves), len(values))) @ values
        return scores

    def _leaves(self, scaled: Floats) -> Ints:
        nodes, row_starts = self.roots[None], scaled.shape[1] * np.arange(len(scaled))[:, None]
        for _ in range(self._depth):
            tested = scaled.take(row_starts + self.columns.take(nodes))
            nodes = self.children.take(2 * nodes + (tested > self.thresholds.take(nodes)))
        return nodes

    @cached_property
    def _depth(self) -> int:
        """The most steps from a root to a leaf; at least 1."""
        children, nodes, depth = self.children.reshape(-1, 2), self.roots, 0
        while len(nodes) and depth < len(children):  # A damaged file must not loop for ever.
            nodes, depth = children[nodes].ravel(), depth + 1
            nodes = np.unique(nodes[children[nodes, 0] != nodes])
        return depth


@dataclass(frozen=True)
class Trees:
    """Least-squares boosting, with as many rounds as the square root of the examples."""

    depth: int = 4
    shares: tuple[float] = (1.0,)

    def fits(
        self, points: Points, targets: Floats, stages: Sequence[Stage], /
    ) -> Iterator[Fit | None]:
        """A fit for each of `stages`; none while no column is worth trying."""
        for stage in stages:
            scaled, own = points.scaled[: stage.n], targets[: stage.n]
            columns = columns_to_try(scaled, own)
            learn = partial(_boost, scaled[:, columns], columns, own, self.depth)
            yield bagged(learn, TreeScorer.average, points, stage) if len(columns) else None


@one_thread()
def columns_to_try(scaled: Floats, targets: Floats) -> Ints:
    """All columns of a narrow input; of a wide one, those that say far more than is typical of it.

    An embedding spreads what it knows over all its columns, and trees would only cost time there.
    """
    n_examples, width = scaled.shape
    if width <= _MOST_COLUMNS:
        return np.arange(width)
    deviations = targets - targets.mean(axis=0)
    deviations = deviations[:, deviations.any(axis=0)]
    variances = np.einsum("rf,rf->f", scaled, scaled) / n_examples - scaled.mean(axis=0) ** 2
    varies = np.flatnonzero(np.ptp(scaled, axis=0) * variances > 0)
    if len(varies) == 0 or deviations.size == 0:
        return varies[:0]
    covariances = (deviations / deviations.std(axis=0)).T @ scaled
    explained = np.square(covariances[:, varies]).sum(axis=0) / variances[varies]
    # Where all columns are alike, these are about a multiple of χ², and the median tells which.
    # One degree of freedom has the longest tail, so it raises the fewest false alarms.
    ratio = special.chdtri(1, _FALSE_ALARMS / len(varies)) / special.chdtri(1, 0.5)
    best = np.argsort(-explained)[:_MOST_COLUMNS]
    return np.asarray(varies[best[explained[best] > ratio * np.median(explained)]])


@one_thread()
def _boost(inputs: Floats, columns: Ints, targets: Floats, depth: int, rows: Ints) -> TreeScorer:
    # Slow to import, and wide inputs do without.
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    inputs, residuals = np.ascontiguousarray(inputs[rows]), targets[rows].astype(np.float64)
    residuals -= residuals.mean(axis=0)
    n_examples, n_outputs = residuals.shape
    rng = fixed_rng(int(rows.sum()))  # The folds grow side by side, so each has its own stream.
    grower = DecisionTreeRegressor(
        max_depth=depth,
        max_features=min(len(columns), _COLUMNS_PER_SPLIT),
        random_state=np.random.RandomState(rng.integers(2**32)),
    )
    trees = []
    for step in range(min(math.isqrt(n_examples) + 1, _MOST_ROUNDS)):
        sample = rng.choice(n_examples, min(n_examples, _MOST_ROWS), replace=False)
        # Small leaves find rare values. Large ones force central cuts, which find interactions.
        grower.min_samples_leaf = max(FEWEST_ROWS, step % 2 * len(sample) // 2**depth)
        guide = residuals[sample]
        if n_outputs > _MOST_OUTPUTS:  # A random projection keeps the gains of splits, roughly.
            guide = guide @ rng.normal(size=(n_outputs, _MOST_OUTPUTS))
        with config_context(skip_parameter_validation=True):  # The checks cost more than a tree.
            tree = grower.fit(inputs[sample], guide, check_input=False).tree_
        nodes, leaves = np.arange(tree.node_count), tree.apply(inputs)
        # The last node is a leaf, so there is a sum for every node.
        values = _RATE * sums_by(leaves, residuals) / (np.bincount(leaves)[:, None] + _LEAF_PRIOR)
        residuals -= values[leaves]
        children = np.column_stack([tree.children_left, tree.children_right])
        trees.append(
            TreeScorer(
                nodes[:1],
                columns[tree.feature.clip(min=0)],
                tree.threshold.copy(),
                np.where(children < 0, nodes[:, None], children),
                values.astype(np.float32),
            )
        )
    return TreeScorer.sum(trees)
