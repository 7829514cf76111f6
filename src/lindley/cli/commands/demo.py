"""`lindley demo`."""

import shlex
from pathlib import Path

from lindley.cli import _options as options
from lindley.cli._display import show_line


def demo(
    out: options.OutFolder = Path("lindley-demo"),
    seed: options.Seed = 0,
    unit: options.Unit = "bits",
    force: options.Force = False,
) -> None:
    """Try probing and core-set selection on handwritten digits, with no download."""
    from lindley.cli._probe_summary import show_probe
    from lindley.cli._simulation_summary import show_simulation
    from lindley.study import demo as study
    from lindley.study.practice import write_practice_pool

    probed, simulated = study.demo(seed=seed, unit=unit, out=out, force=force).runs
    show_probe(probed, out)
    show_line()
    show_simulation(simulated, out / study.CORESET_FOLDER)
    pool = shlex.quote(str(write_practice_pool(out)))
    show_line(
        "\nTo label the digits yourself, and watch a model learn from each answer:\n"
        f"  lindley label {pool} --classes 0,1,2,3,4,5,6,7,8,9 --out digit-labels.csv"
    )
