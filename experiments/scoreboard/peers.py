"""Logistic regression and boosted trees, tuned by cross-validation on the labels in hand."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from lindley import Examples

_FOLDS = 3
_INVERSE_PENALTIES = np.logspace(-1, 3.5, 10)
_LEAVES, _ROUNDS = (4, 12), 200


def logistic(train: Examples, inputs: np.ndarray) -> Iterator[np.ndarray]:
    """The probabilities under each penalty, from the strongest."""
    centre = train.inputs.mean(axis=0)
    scale = np.sqrt(train.inputs.var(axis=0).sum())
    model = LogisticRegression(warm_start=True, max_iter=300)
    for inverse_penalty in _INVERSE_PENALTIES:
        model.set_params(C=inverse_penalty).fit((train.inputs - centre) / scale, train.labels)
        yield model.predict_proba((inputs - centre) / scale)


def boosting(train: Examples, inputs: np.ndarray) -> Iterator[np.ndarray]:
    """The probabilities after each round, for each size of tree."""
    for leaves in _LEAVES:
        model = HistGradientBoostingClassifier(
            learning_rate=0.05, max_iter=_ROUNDS, max_leaf_nodes=leaves, early_stopping=False
        )
        yield from model.fit(train.inputs, train.labels).staged_predict_proba(inputs)


PEERS = {"logistic": logistic, "boosting": boosting}


def tuned(peer: str, train: Examples, inputs: np.ndarray) -> np.ndarray:
    """Log-probabilities for `inputs`, under the setting with the least cross-validated log loss."""

    def settings(seen: Examples, at: np.ndarray) -> Iterator[np.ndarray]:
        present = np.unique(seen.labels)
        for probabilities in PEERS[peer](seen, at):
            # One more example, spread over all classes, keeps the loss of an unseen class finite.
            counts = np.full((len(at), seen.n_classes), 1 / seen.n_classes)
            counts[:, present] += len(seen) * probabilities
            yield np.log(counts / (len(seen) + 1))

    fits = [
        [
            each[np.arange(len(out)), train.labels[out]].sum()
            for each in settings(train[kept], train.inputs[out])
        ]
        for kept, out in GroupKFold(_FOLDS).split(train.inputs, groups=train.groups)
    ]
    return next(islice(settings(train, inputs), np.sum(fits, axis=0).argmax(), None))
