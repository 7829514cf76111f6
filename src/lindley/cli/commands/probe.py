"""`lindley probe`."""

from typing import Annotated, Any, Literal

import typer

from lindley.cli import _options as options
from lindley.cli._data_options import data_flag, with_data_options
from lindley.core.errors import InputError


@with_data_options
def probe(
    data: options.Data,
    out: options.OutFolder,
    rep: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help=f"Repeat to compare. {options.REPRESENTATION_HELP}"),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Repeat to compare. {options.AGENT_HELP}"),
    ] = None,
    sizes: Annotated[
        str | None,
        typer.Option(metavar="1,10,all", help="Numbers of labels; by default 25, log-spaced."),
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="Orderings of the training data; by default 5.")
    ] = None,
    order: Annotated[
        Literal["random", "file"] | None,
        typer.Option(help="Draw subsets at random (the default), or take the file's first rows."),
    ] = None,
    preset: Annotated[
        Literal["pimentel2021"] | None,
        typer.Option(
            help="Follow the probing paper: its filters, label sets and baseline, and by default "
            "its agent (paper-mlp) and 50 sizes, once, in file order."
        ),
    ] = None,
    given: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="Also measure what each adds to this representation."),
    ] = None,
    control: Annotated[
        bool, typer.Option("--control", help="Also run a control task, and give selectivity.")
    ] = False,
    pool: Annotated[
        bool, typer.Option("--pool", help="Let the agent also learn from the unlabelled inputs.")
    ] = False,
    epsilon: Annotated[
        float | None,
        typer.Option(
            metavar="LOSS",
            help="The loss that is good enough, for sample complexity and SDL; by default half the "
            "labels' entropy.",
        ),
    ] = None,
    seed: options.Seed = 0,
    unit: options.Unit = "bits",
    device: options.Device = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    label: Annotated[list[str] | None, data_flag("label")] = None,
    test: Annotated[list[str] | None, data_flag("test")] = None,
    **data_options: Any,
) -> None:
    """Measure what representations say about the labels, at every training size.

    Repeat --test to score each fit on several sets; among them, DATA itself stands for its own
    held-out rows. Repeat --label to probe for several columns.

    Example: lindley probe train.csv --rep tfidf --test news.csv --test mail.csv --out runs/train
    """
    import lindley
    from lindley.cli._probe_summary import show_probe

    result = lindley.probe(
        data,
        rep=rep,
        agent=agent or None,
        sizes=None if sizes is None else _parse_sizes(sizes),
        repeats=repeats,
        order=order,
        preset=preset,
        given=given,
        control=control,
        pool=pool,
        epsilon=epsilon,
        seed=seed,
        unit=unit,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        out=out,
        force=force,
        label=label,
        test=test,
        **data_options,
    )
    show_probe(result.run, out)


def _parse_sizes(text: str) -> list[int | Literal["all"]]:
    try:
        return ["all" if part.strip() == "all" else int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f"--sizes is {text!r}; give whole numbers with commas, such as 10,100,1000,all."
        ) from None
