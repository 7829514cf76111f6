"""A network under training by Adam."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lindley.agents.networks._torch import logits_of
from lindley.core.arrays import Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples

# An epoch of Kirsch & Gal 2021: 1,024 rows, in batches of 64.
_STEPS_BETWEEN_CHECKS = 16


@dataclass(frozen=True, eq=False)
class Training:
    """A network with its optimiser, whose moments a warm start needs too.

    Attributes:
        network: Changed in place.
        optimiser: Bound to that network.
        prepare: Turns rows into the network's input.
        batch_size: The most examples in a step.
    """

    network: nn.Module
    optimiser: torch.optim.Optimizer
    prepare: Callable[[NDArray[Any]], Tensor]
    batch_size: int

    def copy(self) -> Self:
        """One that can go on without changing this one."""
        network, optimiser = deepcopy((self.network, self.optimiser))
        return type(self)(network, optimiser, self.prepare, self.batch_size)

    def run(self, examples: Examples, steps: int, rng: np.random.Generator) -> None:
        """Take so many steps."""
        for rows in islice(_batches(len(examples), self.batch_size, rng), steps):
            self._step(examples[rows])

    def run_until_stale(
        self,
        examples: Examples,
        steps: int,
        rng: np.random.Generator,
        *,
        merit: Callable[[nn.Module], float],
        patience: int,
    ) -> Self:
        """The training as it was at its best `merit`; it ends `patience` steps after that."""
        best, best_merit, best_step = self, -np.inf, 0
        batches = islice(_batches(len(examples), self.batch_size, rng), steps)
        for step, rows in enumerate(batches, start=1):
            self._step(examples[rows])
            if step % _STEPS_BETWEEN_CHECKS == 0 or step == steps:
                if (found := merit(self.network)) > best_merit:
                    best, best_merit, best_step = self.copy(), found, step
                if step - best_step >= patience:
                    break
        return best

    def _step(self, batch: Examples) -> None:
        logits = logits_of(self.network.train(), self.prepare(batch.inputs))
        if logits.shape[1] != batch.n_classes:
            raise InputError(
                f"The network has {logits.shape[1]} outputs, but there are "
                f"{batch.n_classes} classes; build it with the number that it is given."
            )
        labels = torch.from_numpy(batch.labels.astype(np.int64)).to(logits.device)
        torch.autograd.backward(nn.functional.cross_entropy(logits, labels))
        self.optimiser.step()
        self.optimiser.zero_grad()


def _batches(n_examples: int, batch_size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Endless shuffled passes, in batches of one size; batch normalisation needs two rows."""
    size = min(batch_size, max(2, n_examples))
    waiting = np.empty(0, dtype=np.int64)
    while n_examples:
        while len(waiting) < size:
            waiting = np.concatenate([waiting, rng.permutation(n_examples)])
        yield waiting[:size]
        waiting = waiting[size:]
