"""The labels of the training examples as they come in, with who gave them."""

import numpy as np

from lindley.core.examples import UNLABELLED
from lindley.core.votes import UNNAMED, Votes
from lindley.datasets import Dataset


class Ballots:
    """The votes so far on each training example.

    Each named annotator has one vote on an example. A label without a name replaces all earlier
    votes, and is itself replaced by the next label. A review, which is a label from an audit's
    file, settles the example. The votes that it overrules stay on record, since they show how often
    votes are wrong.

    Attributes:
        labels: Each training example's latest label, or `UNLABELLED`.
        confirmed: Whether that label is from a review.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.labels = dataset.labels[dataset.train]
        self.confirmed = np.zeros(len(self.labels), dtype=bool)
        self._train = dataset.train
        self._votes: dict[int, dict[str | None, int]] = {}
        if dataset.votes is not None:
            own = dataset.votes.among(dataset.train)
            for position, who, label in zip(own.examples, own.annotators, own.labels, strict=True):
                self.vote(int(position), int(label), own.names[who])

    def vote(self, position: int, label: int, annotator: str | None) -> int:
        """Take a label, and return the one that it replaces, or `UNLABELLED`."""
        replaced = int(self.labels[position])
        if self.confirmed[position] and label == replaced:
            return UNLABELLED
        earlier = self._votes.pop(position, {})
        if annotator is not None:
            if earlier and None not in earlier:
                replaced = earlier.pop(annotator, UNLABELLED)
            earlier.pop(None, None)
            self._votes[position] = earlier | {annotator: label}
        self.labels[position], self.confirmed[position] = label, False
        return replaced

    def review(self, position: int, label: int) -> None:
        """Take a label that a person has checked."""
        earlier = int(self.labels[position])
        self._votes.setdefault(position, {None: label if earlier == UNLABELLED else earlier})
        self.labels[position], self.confirmed[position] = label, True

    def votes(self) -> Votes:
        """Every vote that counts, with its example's position in the data set."""
        names = {UNNAMED: 0}
        cast = [
            (position, names.setdefault(who or UNNAMED, len(names)), label)
            for position, votes in self._votes.items()
            for who, label in votes.items()
        ]
        unnamed = np.setdiff1d(np.flatnonzero(self.labels != UNLABELLED), list(self._votes))
        table = np.r_[np.c_[unnamed, 0 * unnamed, self.labels[unnamed]], np.reshape(cast, (-1, 3))]
        examples, annotators, labels = table.astype(np.intp).T
        return Votes(self._train[examples], annotators, labels, tuple(names))
