"""`lindley demo`."""

import shlex
from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import OUT_FOLDER, command


@command(out=OUT_FOLDER)
def demo(*, out: Path = Path("lindley-demo"), **options: Any) -> None:
    """See what representations, examples and a prior are worth, with no download."""
    from lindley.cli._probe_summary import show_probe
    from lindley.cli._simulation_summary import show_simulation
    from lindley.study.demo import CORESET_FOLDER, PRIOR_FOLDER, write_practice_pool

    probed, simulated, with_prior = lindley.demo(out=out, **options).runs
    show_probe(probed, out)
    show_line()
    show_simulation(simulated, out / CORESET_FOLDER)
    show_line()
    show_probe(with_prior, out / PRIOR_FOLDER)
    pool = shlex.quote(str(write_practice_pool(out)))
    show_line(
        "\nTo label the digits yourself, and watch a model learn from each answer:\n"
        f"  lindley label {pool} --classes 0,1,2,3,4,5,6,7,8,9 --out digit-labels.csv"
    )
