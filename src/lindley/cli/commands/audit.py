"""`lindley audit`."""

import shlex
from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line, show_table
from lindley.cli._flags import command
from lindley.core.options import Option
from lindley.core.units import Unit

_ROWS_SHOWN, _TEXT_SHOWN = 10, 40


@command(
    out=Option("The file for the ranked rows.", "FILE.csv", Path),
    own_probabilities=Option(
        "Your own model's out-of-sample probabilities, in place of --rep and --agent: an .npy, "
        "or a table with a column for each class.",
        "FILE",
        Path,
    ),
)
def audit(out: Path, labels: list[Path], unit: Unit, **options: Any) -> None:
    """Find the labels that are likely to be wrong.

    It writes every labelled training row, most suspect first, and a report beside that file. Type
    your corrections into the column `label`, and pass the file as --labels.

    Example: lindley audit news.csv --out audit.csv
    """
    from lindley.reporting import content_of, top_rows
    from lindley.study.audit import report_file

    result = lindley.audit(out=out, labels=labels, unit=unit, **options)
    advice = result.confusions.columns[-2]  # The suggested label or, for tags, the mistake.
    rows = [
        [
            _short(row["id"]),
            f"{row['chance_wrong']:.0%}",
            f"{row['score']:.1f}",
            *map(_short, (row["given"], row[advice], content_of(row))),
        ]
        for row in top_rows(result).head(_ROWS_SHOWN).iter_rows(named=True)
    ]
    show_table(["id", "wrong", unit, "given", advice, ""], rows, align="lrrlll")
    show_line(
        f"\n{result}\nAll rows are in {out}, and the report is {report_file(out)}\n"
        "Next: fill in `label` for the rows that you check. Then audit, select, coreset and fit "
        f"take\n  --labels {shlex.join(map(str, [*labels, out]))}"
    )
    if result.summary["wrong_share"] is None:
        draw = shlex.join(["lindley", "estimate", str(out), "--budget", "100"])
        show_line(f"To draw the random rows:\n  {draw} --out checks.csv")


def _short(cell: str | None) -> str:
    text = " ".join((cell or "").split())
    return text if len(text) <= _TEXT_SHOWN else f"{text[: _TEXT_SHOWN - 3]}..."
