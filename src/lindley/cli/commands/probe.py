"""`lindley probe`."""

from pathlib import Path
from typing import Any, Literal

import lindley
from lindley.cli._flags import DESCRIPTIONS, OUT_FOLDER, command, parse_sizes, repeatable
from lindley.core.options import Option


@command(
    rep=repeatable("rep"),
    agent=repeatable("agent"),
    label=repeatable("label"),
    test=repeatable("test"),
    sizes=Option("Numbers of labels; by default 25, log-spaced.", "1,10,all"),
    repeats=Option("Orderings of the training data; by default 5.", "N", int),
    order=Option(
        "Draw subsets at random (the default), or take the file's first rows.",
        type=Literal["random", "file"],
    ),
    preset=Option(
        "Follow the probing paper: its filters, label sets and baseline, and by default its agent "
        "(paper-mlp) and 50 sizes, once, in file order.",
        type=Literal["pimentel2021"],
    ),
    given=Option("Also measure what each adds to this representation.", "SPEC"),
    control=Option("Also run a control task, and give selectivity.", type=bool),
    ablate=Option(
        "Also erase the labels from each layer of an hf: language model, and measure the rise in "
        "its own loss.",
        type=bool,
    ),
    pool=Option("Let the agent also learn from the unlabelled inputs.", type=bool, panel="Learner"),
    epsilon=Option(
        "The loss that is good enough, for sample complexity and SDL; by default half the labels' "
        "entropy.",
        "LOSS",
        float,
    ),
    classes=DESCRIPTIONS,
    out=OUT_FOLDER,
)
def probe(out: Path, sizes: str | None, **options: Any) -> None:
    """Measure what representations say about the labels, at every training size.

    Repeat --test to score each fit on several sets; among them, DATA itself stands for its own
    held-out rows. Repeat --label to probe for several columns.

    Example: lindley probe train.csv --rep tfidf --test news.csv --test mail.csv --out runs/train
    """
    from lindley.cli._probe_summary import show_probe

    show_probe(lindley.probe(out=out, sizes=parse_sizes(sizes, "all"), **options).run, out)
