"""Any scikit-learn classifier as an agent."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.agents._smoothing import smoothed, trust
from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import Examples

_FEW_A_CLASS = 10
_FOLDS = 5


@dataclass(frozen=True)
class SklearnAgent:
    """An agent that fits a clone of `classifier`, which is itself never changed.

    Its probabilities p become (N p + 1) / (N + C) over the whole label set, so losses are finite,
    and a classifier that ignores the input has a Bayesian MI of exactly 0. One without
    `predict_proba` is believed as often as it was right in cross-validation on its own examples.

    Attributes:
        classifier: A classifier or pipeline. It gets the inputs unscaled, and any `random_state`
            left at None is set from the fit's generator.
        bags: Fit this many on bootstrap resamples, which gives a posterior to draw from.
            By default the belief is a point estimate.
    """

    classifier: Any
    _: KW_ONLY
    bags: int | None = None

    def __post_init__(self) -> None:
        from sklearn.base import BaseEstimator, is_classifier  # slow to import

        if not isinstance(self.classifier, BaseEstimator) or not is_classifier(self.classifier):
            raise InputError(
                f"{self.classifier!r} is no scikit-learn classifier; give an instance, such as "
                "LogisticRegression()."
            )
        if self.bags is not None and self.bags < 2:
            raise InputError(f"The number of bags is {self.bags}; give 2 or more, or None.")

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> "_Estimate | _Bagged":
        """The belief after `examples`: a `Posterior` if there are bags."""
        weight = trust(len(examples), examples.n_classes, 1.0)
        if self.bags is None:
            return self._estimate(examples, weight, rng)
        groups = examples.blocks
        n_groups = groups.max(initial=-1) + 1
        members = []
        for _ in range(self.bags):
            times = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)
            rows = np.repeat(np.arange(len(examples)), times[groups])
            members.append(self._estimate(examples, weight, rng, rows))
        return _Bagged(tuple(members))

    def _estimate(
        self, examples: Examples, weight: float, rng: np.random.Generator, rows: Ints | None = None
    ) -> "_Estimate":
        seen = examples if rows is None else examples[rows]
        frequencies = np.bincount(seen.labels, minlength=seen.n_classes) / max(1, len(seen))
        model = self._fit(seen, rng)
        if model is None or hasattr(model, "predict_proba"):
            return _Estimate(model, frequencies, weight)
        groups = examples.blocks if rows is None else examples.blocks[rows]
        return _Estimate(model, frequencies, weight, self._reliance(seen, groups, rng))

    def _fit(self, examples: Examples, rng: np.random.Generator) -> Any:
        """A fitted clone; None where the examples are too few for the classifier."""
        from sklearn.base import clone

        if len(np.unique(examples.labels)) < 2:
            return None
        model = clone(self.classifier)
        for name, value in model.get_params().items():
            if name.split("__")[-1] == "random_state" and value is None:
                model.set_params(**{name: int(rng.integers(2**32))})
        try:
            with np.errstate(all="ignore"):
                model.fit(examples.inputs, examples.labels)
                model.predict(examples.inputs[:1])  # nearest neighbours fail only here
        except (ValueError, IndexError, np.linalg.LinAlgError) as error:
            problem = f"{type(model).__name__} failed on {len(examples)} examples: {error}"
            is_setting = isinstance(error, TypeError)  # as scikit-learn marks a bad parameter
            if is_setting or len(examples) >= _FEW_A_CLASS * examples.n_classes:
                raise InputError(problem) from error
            notify(f"{problem.splitlines()[0]} The labels' frequencies stand in for it there.")
            return None
        return model

    def _reliance(self, examples: Examples, groups: Ints, rng: np.random.Generator) -> float:
        """The share of belief that held-out predictions earn, the rest going to the frequencies."""
        from scipy.optimize import minimize_scalar

        folds = rng.permutation(groups.max() + 1)[groups] % _FOLDS
        right = np.zeros(len(examples))
        for fold in np.unique(folds):
            held_out = folds == fold
            if (model := self._fit(examples[~held_out], rng)) is not None:
                right[held_out] = (
                    model.predict(examples.inputs[held_out]) == examples.labels[held_out]
                )
        chance = np.bincount(examples.labels)[examples.labels] / len(examples)

        def loss(share: float) -> float:
            # One imagined mistake keeps a flawless record from earning full belief.
            return -float(np.log(share * right + (1 - share) * chance).sum() + np.log1p(-share))

        return float(minimize_scalar(loss, bounds=(0, 1), method="bounded").x)


@dataclass(frozen=True, eq=False)
class _Estimate:
    model: Any
    frequencies: Floats
    weight: float
    reliance: float | None = None

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        probabilities = np.tile(self.frequencies, (len(inputs), 1))
        with np.errstate(all="ignore"):
            if self.model is not None and len(inputs):
                self._update(probabilities, inputs)
            return smoothed(np.log(probabilities), self.weight)

    def _update(self, probabilities: Floats, inputs: NDArray[Any]) -> None:
        if self.reliance is not None:
            probabilities *= 1 - self.reliance
            probabilities[np.arange(len(inputs)), self.model.predict(inputs)] += self.reliance
            return
        given = np.asarray(self.model.predict_proba(inputs), dtype=np.float64)
        given = given / given.sum(axis=1, keepdims=True)
        usable = np.isfinite(given).all(axis=1)
        if not usable.all():
            name = type(self.model).__name__
            notify(f"{name} gave NaN for some rows; the labels' frequencies stand in for those.")
        probabilities[np.ix_(usable, self.model.classes_)] = given[usable]


@dataclass(frozen=True, eq=False)
class _Bagged:
    """Fits of equal weight: a posterior, and its own draws."""

    members: tuple[_Estimate, ...]

    @property
    def weights(self) -> Floats:
        return np.full(len(self.members), 1 / len(self.members))

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        total = sum(np.exp(member.log_predictive(inputs)) for member in self.members)
        mean: Floats = np.log(total / len(self.members))
        return mean

    def sample(self, n: int, rng: np.random.Generator, /) -> "_Bagged":
        """`n` different members, or all of them if there are no more."""
        return _Bagged(tuple(self.members[i] for i in rng.permutation(len(self.members))[:n]))

    def log_likelihood(self, inputs: NDArray[Any], /) -> Floats:
        return np.stack([member.log_predictive(inputs) for member in self.members], axis=1)
