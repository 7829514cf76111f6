"""Logistic regression and boosted trees, tuned by cross-validation on the labels in hand."""

from collections.abc import Iterator
from itertools import islice, starmap

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from lindley import Examples

_FOLDS = 3
_INVERSE_PENALTIES = np.logspace(-4, 2, 13)
_LEAVES, _ROUNDS = (4, 12), 200


def logistic(train: Examples, inputs: np.ndarray) -> Iterator[np.ndarray]:
    """The probabilities under each penalty, from the strongest."""
    centre = train.inputs.mean(axis=0)
    # With features of about 1, the solver's tolerance does not stop it early.
    scale = np.sqrt(train.inputs.var(axis=0).mean())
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

    def losses(kept: np.ndarray, out: np.ndarray) -> Iterator[float]:
        for each in settings(train[kept], train.inputs[out]):
            yield -each[np.arange(len(out)), train.labels[out]].sum()

    folds = GroupKFold(_FOLDS).split(train.inputs, groups=train.groups)
    totals: list[float] = []
    for by_fold in zip(*starmap(losses, folds), strict=True):
        totals.append(sum(by_fold))
        if peer == "logistic" and totals[-1] > min(totals):
            break  # Weaker penalties only get worse, and are slow to fit.
    return next(islice(settings(train, inputs), np.argmin(totals), None))
