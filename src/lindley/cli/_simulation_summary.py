"""A simulation in the terminal."""

from pathlib import Path

from lindley.cli._display import show_line, show_table
from lindley.reporting import findings
from lindley.store import Run


def show_simulation(run: Run, folder: Path) -> None:
    """Print each method's result, the finding, and where the report lies."""
    [(title, finding)] = findings([run])
    show_line(f"{title}\n")
    _show_methods(run)
    show_line(f"\n{finding}\nReport: {folder / 'report.html'}")


def _show_methods(run: Run) -> None:
    settings = run.settings
    has_r2 = "r2" in run.tables["curves"].columns
    touches = run.tables["targets"].filter(rule="first")
    rows = [
        [
            final["method"],
            "every label" if final["method"] in run.summary["label_aware"] else "its picks' labels",
            f"{final['r2']:z.3f}" if has_r2 else f"{final['accuracy']:.1%}",
            *([] if has_r2 else [f"{final['balanced_accuracy']:.1%}"]),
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
        f"{'R²' if has_r2 else 'accuracy'} at {settings['budget']:,}",
        *([] if has_r2 else ["balanced"]),
        settings["unit"],
        *(
            f"labels to {target:g}" if has_r2 else f"labels to {100 * target:g}%"
            for target in settings["targets"]
        ),
        *(["wrong picks"] if settings["label_noise"] else []),
    ]
    show_table(header, rows, align="ll")
