"""Labels as several annotators gave them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lindley.core.arrays import Ints

UNNAMED = "(unnamed)"


@dataclass(frozen=True, eq=False)
class Votes:
    """Each annotator's label for each of their examples, oldest first.

    Attributes:
        examples: `[vote]`, the example's position.
        annotators: `[vote]`, positions in `names`.
        labels: `[vote]`, positions in the classes.
        names: The annotators. Labels whose author is not known are those of `UNNAMED`.
    """

    examples: Ints
    annotators: Ints
    labels: Ints
    names: tuple[str, ...] = (UNNAMED,)

    @classmethod
    def one_each(cls, labels: Ints) -> Self:
        """One vote for each example, by an unknown author."""
        return cls(np.arange(len(labels)), np.zeros(len(labels), np.intp), labels)

    def __len__(self) -> int:
        return len(self.labels)

    def among(self, examples: Ints) -> Self:
        """The votes on those distinct examples, with positions that count within them."""
        n_examples = max(self.examples.max(initial=0), examples.max(initial=0)) + 1
        position = np.full(n_examples, -1)
        position[examples] = np.arange(len(examples))
        return replace(self, examples=position[self.examples]).filled()

    def filled(self) -> Self:
        """The votes that have both an example and a label; a negative number stands for none."""
        kept = (self.examples >= 0) & (self.labels >= 0)
        return type(self)(self.examples[kept], self.annotators[kept], self.labels[kept], self.names)

    def consensus(self, *, ordered: bool = False) -> tuple[Ints, Ints]:
        """The examples that have votes, and each one's commonest label. The latest wins a tie.

        Where the labels are `ordered`, as numbers are, the lower median is taken instead.
        """
        examples, counts = np.unique(self.examples, return_counts=True)
        order = np.lexsort((self.labels if ordered else self.support(), self.examples))
        last = counts.cumsum() - 1
        return examples, self.labels[order[last - counts // 2 if ordered else last]]

    def support(self) -> Ints:
        """`[vote]`, how many votes give this example this label."""
        keys = self.examples * (self.labels.max(initial=0) + 1) + self.labels
        pairs = np.unique(keys, return_inverse=True)[1]
        return np.bincount(pairs)[pairs]

    def turnout(self) -> Ints:
        """`[vote]`, how many votes this example has."""
        return np.bincount(self.examples)[self.examples]
