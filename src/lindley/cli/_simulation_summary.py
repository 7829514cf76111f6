"""A simulation in the terminal."""

from pathlib import Path

from lindley.cli._display import show_line, show_table
from lindley.reporting import findings
from lindley.store import Run

# The first two of these that a run has are shown.
_TITLES = {
    "r2": "R²",
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced",
}


def show_simulation(run: Run, folder: Path) -> None:
    """Print each method's result, the finding, and where the report lies."""
    [(title, finding)] = findings([run])
    show_line(f"{title}\n")
    _show_methods(run)
    show_line(f"\n{finding}\nReport: {folder / 'report.html'}")


def _show_methods(run: Run) -> None:
    settings = run.settings
    shown = [name for name in _TITLES if name in run.tables["curves"].columns][:2]
    has_r2 = "r2" in shown
    touches = run.tables["targets"].filter(rule="first")
    rows = [
        [
            final["method"],
            "every label" if final["method"] in run.summary["label_aware"] else "its picks' labels",
            *(format(final[name], "z.3f" if has_r2 else ".1%") for name in shown),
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
        f"{_TITLES[shown[0]]} at {settings['budget']:,}",
        *map(_TITLES.__getitem__, shown[1:]),
        settings["unit"],
        *(
            f"labels to {target:g}" if has_r2 else f"labels to {100 * target:g}%"
            for target in settings["targets"]
        ),
        *(["wrong picks"] if settings["label_noise"] else []),
    ]
    show_table(header, rows, align="ll")
