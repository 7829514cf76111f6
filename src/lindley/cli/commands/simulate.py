"""`lindley simulate`."""

from pathlib import Path
from typing import Any, Literal

import lindley
from lindley.cli._flags import DESCRIPTIONS, OUT_FOLDER, command
from lindley.core.options import Option


@command(
    budget=Option("Labels to end with, the initial set included.", "B", int),
    method=Option(
        "{methods}. Repeat to compare; by default variance and lift. uniform always runs.",
        "NAME",
        list[str],
    ),
    trials=Option("Runs of each method.", "N", int),
    batch_size=Option("Picks between two rounds of labelling.", "N", int),
    initial=Option("Random labels to start with; by default none.", "N", int),
    label_noise=Option("Change this share of the training labels at random.", "SHARE", float),
    every=Option("Test only after this many batches.", "N", int),
    draws=Option("Posterior draws, for methods that use them.", "N", int),
    candidates=Option("Consider only this many random rows for each pick, to save time.", "N", int),
    clean=Option("First drop the rows with suspect labels from the pool.", type=bool),
    preset=Option(
        "Follow Kirsch & Gal 2021: their LeNet, training and initial set.",
        type=Literal["kirsch2021"],
    ),
    classes=DESCRIPTIONS,
    out=OUT_FOLDER,
)
def simulate(out: Path, **options: Any) -> None:
    """Replay selection methods on labelled data, to see how many labels each needs.

    Example: lindley simulate mnist.npz --rep edges --budget 100 --batch-size 10 --out runs/picks
    """
    from lindley.cli._simulation_summary import show_simulation

    show_simulation(lindley.simulate(out=out, **options).run, out)
