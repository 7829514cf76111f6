"""The two agents that need neither a validation set nor torch: their priors."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lindley.agents.gp._calibrated import CalibratedAgent, CalibratedBelief, Prior
from lindley.agents.gp._copies import Lookup, signatures
from lindley.agents.gp._exact import Process
from lindley.agents.gp._experts import Points
from lindley.agents.gp._in_cells import InCells
from lindley.agents.gp._joint_features import JOINT_NOISE, JointFeatures
from lindley.agents.gp._kernels import Kernel, neighbour_distance
from lindley.agents.gp._landmarks import Landmarks, ThroughLandmarks
from lindley.agents.gp._linear import Ridge, Softmax, Subspace
from lindley.agents.gp._network import Network
from lindley.agents.gp._predictor import View
from lindley.agents.gp._processes import Processes
from lindley.agents.gp._trees import Trees
from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.protocols import NumberBelief
from lindley.core.scaling import RobustScaling

_WIDE = Process(Kernel(radial=((1.0, 0.35),)), noise=0.05)
_NARROW_RATE_PER_NEIGHBOUR, _NARROW_NOISE = 1.5, 0.1
_POOLED = Process(replace(_WIDE.kernel, pooled=0.7), _WIDE.noise, share=2.0)


@dataclass(frozen=True, kw_only=True)
class _Settings:
    exact_limit: int = 5000
    n_landmarks: int = 2048
    _is_affine: ClassVar[bool]

    def __post_init__(self) -> None:
        if self.exact_limit < 1 or self.n_landmarks < 1:
            raise InputError(f"{self} needs an exact_limit and n_landmarks of 1 or more.")

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> CalibratedBelief:
        """The belief after `examples`, with the label-free steps fitted on their inputs alone."""
        return self.adapt(examples.inputs, rng).observe(examples, rng)

    def observe_numbers(self, examples: Examples, rng: np.random.Generator, /) -> NumberBelief:
        """The belief after `examples`, whose labels are numbers."""
        return self.adapt(examples.inputs, rng).observe_numbers(examples, rng)

    def adapt(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> CalibratedAgent:
        """This agent with its scaling and landmarks fitted on `inputs`, `[example, feature]`."""
        scaling = RobustScaling.fit(inputs)
        sample = scaling(inputs[rng.permutation(len(inputs))[: 4 * self.n_landmarks]])
        distinct = np.sort(np.unique(signatures(sample), return_index=True)[1])
        return CalibratedAgent(self, View(scaling), sample[distinct])

    def _prior(self, view: View, sample: Floats) -> Prior:
        raise NotImplementedError

    def _subspace(self, landmarks: Points) -> Subspace:
        return Subspace(landmarks, self.n_landmarks, self.exact_limit)


@dataclass(frozen=True, kw_only=True)
class GP(_Settings):
    """The default agent: experts on one-hot labels, weighed by how they predict left-out labels.

    The experts are a linear, a wide and a narrow Gaussian process, boosted trees, a look-up of
    copies and, from 40,000 labels, a small network.
    `docs/methods/agents.md` states the prior, the likelihood and the approximations.

    Attributes:
        exact_limit: The most examples that are fitted exactly, at a cubic cost.
        n_landmarks: The rank of the approximations beyond that: the wide process has so many
            Nyström features, and the linear one at most so many dimensions.
    """

    _is_affine: ClassVar[bool] = False

    def _prior(self, view: View, sample: Floats) -> Prior:
        landmarks = view.of_scaled(sample[: self.n_landmarks])
        narrow_rate = _NARROW_RATE_PER_NEIGHBOUR / neighbour_distance(landmarks.scaled)
        narrow = Process(Kernel(radial=((1.0, narrow_rate),)), _NARROW_NOISE)
        smooth = (_WIDE, _POOLED) if landmarks.pooled.any() else (_WIDE,)
        in_cells = InCells(narrow, self.exact_limit, sample)
        centres = Landmarks(view, sample, self.n_landmarks, tuple(each.kernel for each in smooth))
        experts = (
            Ridge(noises=(1.0,), shares=(1.0,), subspace=self._subspace(landmarks)),
            Processes(
                (narrow, *smooth), self.exact_limit, in_cells, ThroughLandmarks(smooth, centres)
            ),
            Trees(),
            Lookup(),
            Network(),
        )
        return Prior(experts, JointFeatures(landmarks), JOINT_NOISE)


@dataclass(frozen=True, kw_only=True)
class Linear(_Settings):
    """`GP` with linear experts alone: its logits are an affine function of the input.

    Attributes:
        exact_limit: The most examples that are fitted in all the dimensions of a wide input.
        n_landmarks: Wider inputs are projected on this many training inputs beyond that limit.
    """

    _is_affine: ClassVar[bool] = True

    def _prior(self, view: View, sample: Floats) -> Prior:
        subspace = self._subspace(view.of_scaled(sample[: self.n_landmarks]))
        experts = (
            Ridge(noises=(0.1, 2.0), shares=(2.0, 2.0), subspace=subspace),
            Softmax(penalty=0.05, shares=(0.5,), subspace=subspace),
        )
        return Prior(experts, subspace.features, noise=0.5)
