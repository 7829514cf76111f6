"""The two agents that need neither a validation set nor torch: their priors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.agents._scaling import Scaling
from lindley.agents.gp._calibrated import CalibratedAgent, CalibratedBelief
from lindley.agents.gp._copies import signatures
from lindley.agents.gp._exact_regression import Process
from lindley.agents.gp._feature_regression import FeatureModel
from lindley.agents.gp._hidden_layer import HiddenLayer
from lindley.agents.gp._kernels import Kernel, NystromFeatures, affine_features, neighbour_distance
from lindley.agents.gp._memory import peak_bytes
from lindley.agents.gp._residuals import ResidualModel
from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.protocols import Workload

_LINEAR = Kernel(linear=1.0)
_WIDE_RATE = 0.35
_NARROW_RATE_PER_NEIGHBOUR = 1.5
_SELECTION_LANDMARKS = 1024


@dataclass(frozen=True, kw_only=True)
class _Settings:
    exact_limit: int = 5000
    n_landmarks: int = 2048

    def __post_init__(self) -> None:
        if self.exact_limit < 1 or self.n_landmarks < 1:
            raise InputError(f"{self} needs an exact_limit and n_landmarks of 1 or more.")

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> CalibratedBelief:
        """The belief after `examples`, with the label-free steps fitted on their inputs alone."""
        return self.adapt(examples.inputs, rng).observe(examples, rng)

    def adapt(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> CalibratedAgent:
        """This agent with its scaling and landmarks fitted on `inputs`, `[example, feature]`."""
        scaling = Scaling.fit(inputs)
        sample = scaling(inputs[rng.permutation(len(inputs))[: 4 * self.n_landmarks]])
        distinct = np.sort(np.unique(signatures(sample), return_index=True)[1])
        return self._with_geometry(scaling, sample[distinct[: self.n_landmarks]])

    def memory(self, work: Workload, /) -> int:
        """Its peak in bytes, beside the inputs and one set of predictions."""
        return peak_bytes(
            work,
            exact_limit=self.exact_limit,
            n_landmarks=self.n_landmarks,
            n_features=self.n_landmarks * isinstance(self, GP) + min(work.width, self.n_landmarks),
        )

    def _with_geometry(self, scaling: Scaling, landmarks: Floats) -> CalibratedAgent:
        raise NotImplementedError

    def _linear_model(self, landmarks: Floats, layer: HiddenLayer | None = None) -> FeatureModel:
        is_narrow = landmarks.shape[1] <= self.n_landmarks
        features = affine_features if is_narrow else NystromFeatures(_LINEAR, landmarks)
        return FeatureModel(features, noise=0.5, softmax_penalty=0.05, hidden_layer=layer)


@dataclass(frozen=True, kw_only=True)
class GP(_Settings):
    """The default agent: Gaussian processes on one-hot labels, calibrated by leaving groups out.

    It combines a linear, a wide radial and a narrow radial kernel, and from 40,000 examples also a
    small network. `docs/agents.md` states the prior, the likelihood and the approximations.

    Attributes:
        exact_limit: The most examples that are fitted exactly, at a cubic cost.
        n_landmarks: The number of Nyström features that take over beyond that.
    """

    def _with_geometry(self, scaling: Scaling, landmarks: Floats) -> CalibratedAgent:
        narrow_rate = _NARROW_RATE_PER_NEIGHBOUR / neighbour_distance(landmarks)
        wide = Process(Kernel(radial=((1.0, _WIDE_RATE),)), noise=0.05)
        narrow = Process(Kernel(radial=((1.0, narrow_rate),)), noise=0.1)
        blend = Kernel(radial=((1.0, _WIDE_RATE), (0.1, narrow_rate)))
        return CalibratedAgent(
            scaling,
            self.exact_limit,
            processes=(Process(_LINEAR, noise=1.0), wide, narrow),
            models=(
                self._linear_model(landmarks, HiddenLayer()),
                FeatureModel(
                    NystromFeatures(blend, landmarks),
                    wide.noise,
                    residuals=ResidualModel(narrow, self.exact_limit),
                ),
            ),
            memorises=True,
            feature_map=NystromFeatures(blend, landmarks[:_SELECTION_LANDMARKS]),
            noise=0.15,
        )


@dataclass(frozen=True, kw_only=True)
class Linear(_Settings):
    """`GP` with the linear kernel alone: its logits are an affine function of the input.

    Attributes:
        exact_limit: The most examples that are fitted by least squares alone; beyond it, a
            softmax regression joins in.
        n_landmarks: Wider inputs are projected on this many training inputs beyond that limit.
    """

    def _with_geometry(self, scaling: Scaling, landmarks: Floats) -> CalibratedAgent:
        model = self._linear_model(landmarks)
        return CalibratedAgent(
            scaling,
            self.exact_limit,
            processes=(Process(_LINEAR, noise=0.1), Process(_LINEAR, noise=2.0)),
            models=(model,),
            memorises=False,
            feature_map=model.features,
            noise=model.noise,
        )
