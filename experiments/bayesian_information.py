"""Draw the figure of docs/methods/bayesian-information.md: three things that MI cannot do.

Run: python -m experiments.bayesian_information
"""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.files import DOCS
from lindley.exact import Beliefs

SIZES = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
DATA_SETS = 200


def curve(
    truth: np.ndarray, believe: Callable[[np.ndarray], Beliefs] = Beliefs.dirichlet
) -> np.ndarray:
    """Bayesian MI in bits at each size, as a mean over data sets drawn from `truth`."""
    rng = np.random.default_rng(0)
    counts = (rng.multinomial(n, truth.ravel() / truth.sum(), DATA_SETS) for n in SIZES)
    nats = [
        [believe(each.reshape(truth.shape)).bayesian_mi(truth) for each in data_sets]
        for data_sets in counts
    ]
    return np.mean(nats, axis=1) / np.log(2)


def prejudiced(counts: np.ndarray) -> Beliefs:
    """The beliefs of an agent that expects the label to equal the input."""
    believed = counts + 1 + np.eye(2)
    return Beliefs(counts.sum(0) + 1, believed, counts.sum(1) + 1, believed.T)


def draw(axes: Axes, title: str, truth: np.ndarray, curves: dict[str, np.ndarray]) -> None:
    """One panel: the curves, under a line at the MI."""
    mutual_information = Beliefs.from_joint(truth).bayesian_mi(truth) / np.log(2)
    axes.axhline(mutual_information, color="grey", linestyle="--", label="MI")
    for (label, bits), marker in zip(curves.items(), "os", strict=False):
        axes.plot(bits, marker=marker, markersize=4, label=label)
    axes.set_xticks(range(0, len(SIZES), 2), map(str, SIZES[::2]))
    axes.set(title=title, xlabel="Examples seen")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False, fontsize="small")


def main() -> None:
    """Write the figure."""
    related, independent = np.array([[9, 1], [1, 9]]), np.ones((2, 2))
    split, learning = np.repeat(related, 16, axis=0), curve(related)
    figure = Figure(figsize=(10, 3), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    draw(left, "Data add information", related, {"add-one agent": learning})
    draw(middle, "Processing can help", split, {"2 inputs": learning, "32 inputs": curve(split)})
    hurt = {"add-one agent": curve(independent), "prejudiced": curve(independent, prejudiced)}
    draw(right, "Information can hurt", independent, hurt)
    left.set_ylabel("Bayesian MI (bits)")
    figure.savefig(DOCS / "figures" / "bayesian-information.png", dpi=130)


if __name__ == "__main__":
    main()
