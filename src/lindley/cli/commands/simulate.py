"""`lindley simulate`."""

from typing import Annotated, Any, Literal

import typer

from lindley.cli import _options as options
from lindley.cli._data_options import with_data_options

_METHOD_HELP = "{methods}. Repeat to compare; by default variance and lift. uniform always runs."


@with_data_options
def simulate(
    data: options.Data,
    budget: Annotated[
        int, typer.Option(metavar="B", help="Labels to end with, the initial set included.")
    ],
    out: options.OutFolder,
    method: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_METHOD_HELP)] = None,
    rep: options.Rep = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help=options.AGENT_HELP)] = None,
    trials: Annotated[int, typer.Option(metavar="N", help="Runs of each method.")] = 5,
    batch_size: Annotated[
        int, typer.Option(metavar="N", help="Picks between two rounds of labelling.")
    ] = 1,
    initial: Annotated[
        int | None, typer.Option(metavar="N", help="Random labels to start with; by default none.")
    ] = None,
    label_noise: Annotated[
        float,
        typer.Option(metavar="SHARE", help="Change this share of the training labels at random."),
    ] = 0.0,
    target: options.Targets = None,
    every: Annotated[int, typer.Option(metavar="N", help="Test only after this many batches.")] = 1,
    draws: Annotated[
        int, typer.Option(metavar="N", help="Posterior draws, for methods that use them.")
    ] = 100,
    candidates: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Consider only this many random rows for each pick, to save time."
        ),
    ] = None,
    clean: Annotated[
        bool, typer.Option("--clean", help="First drop the rows with suspect labels from the pool.")
    ] = False,
    preset: Annotated[
        Literal["kirsch2021"] | None,
        typer.Option(help="Follow Kirsch & Gal 2021: their LeNet, training and initial set."),
    ] = None,
    seed: options.Seed = 0,
    unit: options.Unit = "bits",
    device: options.Device = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    **data_options: Any,
) -> None:
    """Replay selection methods on labelled data, to see how many labels each needs.

    Example: lindley simulate mnist.npz --rep edges --budget 100 --batch-size 10 --out runs/picks
    """
    from lindley.cli._simulation_summary import show_simulation
    from lindley.study import simulate as study

    run = study.simulate(
        data,
        budget=budget,
        method=method,
        rep=rep,
        agent=agent,
        trials=trials,
        batch_size=batch_size,
        initial=initial,
        label_noise=label_noise,
        target=target,
        every=every,
        draws=draws,
        candidates=candidates,
        clean=clean,
        preset=preset,
        seed=seed,
        unit=unit,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        out=out,
        force=force,
        **data_options,
    ).run
    show_simulation(run, out)
