"""Agents as scikit-learn estimators."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import check_is_fitted, validate_data

from lindley.agents import resolve_agent
from lindley.core.arrays import Floats, row_chunks
from lindley.core.examples import Examples
from lindley.core.label_types import TAGS, type_named, type_of
from lindley.core.protocols import Agent, adapted
from lindley.datasets import load, load_like
from lindley.execution import Runtime
from lindley.representations import RepresentationSpec, applied, joined, represent_one


class _AgentEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self, agent: str | Agent = "gp", *, rep: RepresentationSpec = None, random_state: Any = 0
    ) -> None:
        self.agent = agent
        self.rep = rep
        self.random_state = random_state

    def _fit(self, X: Any, labels: NDArray[Any], n_classes: int, groups: ArrayLike | None) -> None:
        """`labels` are as in `Examples`."""
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        settings, self._layout, minor_block = resolve_agent(self.agent)[1], None, None
        if self.rep is None and _are_vectors(X):
            inputs = _dense(validate_data(self, X, accept_sparse="csr"))
            self._means = inputs.mean(axis=0)
        else:
            validate_data(self, X, skip_check_array=True)
            dataset = load((_with_blanks(X),))
            rows = np.arange(len(dataset))
            with Runtime(progress=False) as runtime:
                found = represent_one(dataset, self.rep, fit_on=rows, seed=seed, runtime=runtime)
                inputs = found.inputs(rows)
            self._layout, self._transform = dataset.schema, found.source.transform
            minor_block = found.minor_block
        blocks = None if groups is None else np.unique(groups, return_inverse=True)[1]
        examples = Examples(inputs, labels, tuple(map(str, range(n_classes))), blocks)
        label_type, rng = type_of(examples), np.random.default_rng(seed)
        agent = adapted(settings, inputs, rng, minor_block)
        self.belief_, self._label_type = label_type.observe(agent, examples, rng), label_type.name

    def _predicted(self, X: Any) -> Floats:
        check_is_fitted(self, "belief_")
        predict = type_named(self._label_type).predict
        return np.concatenate([predict(self.belief_, each) for each in self._chunks(X)])

    def _chunks(self, X: Any) -> Iterator[Floats]:
        """The agent's inputs for new rows."""
        if self._layout is None:
            checks = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
            inputs = validate_data(self, X, reset=False, **checks)
            for rows in row_chunks(*inputs.shape):
                yield np.where(np.isnan(chunk := _dense(inputs[rows])), self._means, chunk)
            return
        # A fold of a cross-validation may be unlike the others, and must get a score all the same.
        dataset = load_like((X,), self._layout, allow_shift=True)
        with Runtime(progress=False) as runtime:
            encoding = applied(self._transform, dataset, runtime)(dataset.item_rows.ravel())
        yield joined(encoding.vectors, dataset.item_rows, "The representation")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class AgentClassifier(ClassifierMixin, _AgentEstimator):  # type: ignore[misc]
    """A classifier that predicts with an agent's belief, for pipelines and cross-validation.

    It takes what `lindley.load` takes as `x`: an array, a data frame with words and blanks, texts,
    or the paths of images.

    Args:
        agent: A name, such as `gp` or `linear`, or an agent.
        rep: A spec such as `tfidf`, or a function. By default, numbers are used as they are, and
            other inputs as in `lindley.fit`.
        random_state: Seeds the fit, as in scikit-learn.

    Attributes:
        classes_: The labels seen in `fit`; for tags, the positions of the columns.
        belief_: The agent's belief after them.
    """

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Observe the examples. `groups` is equal for those that are not independent.

        A 0/1 matrix `y` gives each example's tags.
        """
        if is_multilabel(y):
            labels: NDArray[Any] = np.asarray(_dense(y)) > 0
            self.classes_ = np.arange(labels.shape[1])
        else:
            check_classification_targets(y := validate_data(self, y=y))
            self.classes_, labels = np.unique(y, return_inverse=True)
        self._fit(X, labels, len(self.classes_), groups)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities, `[example, class]`; for tags, that each applies."""
        return self._predicted(X)

    def predict_log_proba(self, X: Any) -> Floats:
        """Their natural logarithms."""
        return np.log(self._predicted(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each example, or a 0/1 matrix of its tags."""
        probabilities = self._predicted(X)
        if self._label_type == TAGS.name:
            return (probabilities > 0.5).astype(int)
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class AgentRegressor(RegressorMixin, _AgentEstimator):  # type: ignore[misc]
    """`AgentClassifier`'s twin for labels that are numbers. It has the same arguments."""

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Observe the examples. `groups` is equal for those that are not independent."""
        self._fit(X, validate_data(self, y=y, y_numeric=True).astype(np.float64), 0, groups)
        return self

    def predict(self, X: Any) -> Floats:
        """The predicted number of each example."""
        return self._predicted(X)[:, 0]

    def predict_interval(self, X: Any) -> Floats:
        """`[example, 2]`, the ends of a 95% interval for each label."""
        return self._predicted(X)[:, 1:]


def _are_vectors(X: Any) -> bool:
    """Whether `X` holds only numbers, without a blank. Their shape is checked later."""
    if sparse.issparse(X):
        return True
    if isinstance(X, list | tuple) and any(isinstance(each, str) for each in X):
        return False
    if (values := np.asarray(X)).dtype.kind == "O":
        if not all(isinstance(each, Real | np.bool_) for each in values.flat):
            return False
        values = values.astype(np.float64)
    return values.dtype.kind in "biufc" and not np.isnan(values).any()


def _dense(inputs: Any) -> Any:
    return inputs.toarray() if sparse.issparse(inputs) else inputs


def _with_blanks(X: Any) -> Any:
    """An array with NaN as a data frame, since only that may have blanks."""
    if isinstance(X, np.ndarray) and X.ndim == 2 and not _are_vectors(X) and X.dtype.kind == "f":
        return pl.DataFrame(X, [str(at + 1) for at in range(X.shape[1])], orient="row")
    return X
