"""A simulation in the terminal."""

from pathlib import Path

from lindley.cli._display import show_line, show_table
from lindley.core.label_types import type_named
from lindley.reporting import MEASURES, findings
from lindley.store import Run


def show_simulation(run: Run, folder: Path) -> None:
    """Print each method's result, the finding, and where the report lies."""
    [(title, finding)] = findings([run])
    show_line(f"{title}\n")
    _show_methods(run)
    show_line(f"\n{finding}\nReport: {folder / 'report.html'}")


def _show_methods(run: Run) -> None:
    settings = run.settings
    quality, second = (MEASURES[name] for name in type_named(run.data["label_type"]).headline[:2])
    touches = run.tables["targets"].filter(rule="first")
    rows = [
        [
            final["method"],
            "every label" if final["method"] in run.summary["label_aware"] else "its picks' labels",
            *(each.text(final[each.column]) for each in (quality, second)),
            "not finite" if final["bayesian_mi"] is None else f"{final['bayesian_mi']:z.2f}",
            *(
                f"> {settings['budget']:,}" if median is None else f"{median:,g}"
                for median in touches.filter(method=final["method"])["median"]
            ),
            *([f"{final['wrong']:.1%}"] if settings["label_noise"] else []),
        ]
        for final in run.summary["at_budget"]
    ]
    header = [
        "method",
        "reads",
        f"{quality.name} at {settings['budget']:,}",
        second.name,
        settings["unit"],
        *(f"labels to {quality.target(target)}" for target in settings["targets"]),
        *(["wrong picks"] if settings["label_noise"] else []),
    ]
    show_table(header, rows, align="ll")
