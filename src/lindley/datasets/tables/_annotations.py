"""The records that annotation tools export, whose answers are labels and never features.

The formats are those of `label_studio_sdk.converter` 2.1, and of Prodigy's `db-out`.
"""

import json
import re
from collections import defaultdict
from statistics import mode
from typing import Any, TypeAlias

from lindley.core.errors import notify
from lindley.datasets.tables._cells import columns_named

Record: TypeAlias = dict[str, Any]

# Where each of Label Studio's controls keeps its answer.
_ANSWERS = ("choices", "taxonomy", "number", "rating", "text")
_VERDICTS = ("accept", "reject", "ignore")


def are_annotated_tasks(records: list[Record]) -> bool:
    """Whether the records are Label Studio's full export."""
    return all(isinstance(each.get("data"), dict) for each in records) and any(
        {"annotations", "completions"} & each.keys() for each in records
    )


def annotations_of(task: Record) -> list[tuple[Any, dict[str, str | None]]]:
    """Each annotator, with their answer for each control; oldest first, and none cancelled."""
    found = _objects(task.get("annotations") or task.get("completions"))
    done = [each for each in found if not each.get("was_cancelled", each.get("skipped"))]
    annotations = []
    for each in sorted(done, key=lambda each: str(each.get("created_at"))):
        who = each.get("completed_by")
        who = who.get("email") or who.get("id") if isinstance(who, dict) else who
        results = _objects(each.get("result"))
        answers = {str(part.get("from_name")): answer_in(part.get("value")) for part in results}
        annotations.append((who, answers))
    return annotations


def choices_in(value: Any) -> list[Any] | None:
    """The answers in a control's value, sorted; None if it holds none."""
    value = value if isinstance(value, dict) else {}
    found = next((value[key] for key in _ANSWERS if key in value), None)
    if not isinstance(found, list):
        return None if found is None else [found]
    # A taxonomy gives each choice as its path from the root.
    return sorted(
        (each[-1] if each and isinstance(each, list) else each for each in found), key=str
    )


def answer_in(value: Any) -> str | None:
    """The same as a label's text: a list, or a single answer that no separator would divide."""
    found = choices_in(value)
    if found and len(found) == 1 and not re.search("[;|,#]", str(found[0])):
        return str(found[0])
    return None if found is None else json.dumps(found, ensure_ascii=False)


def are_verdicts(records: list[Record]) -> bool:
    """Whether each record says if its `label` was accepted, as Prodigy's do."""
    return any("label" in each for each in records) and all(
        each.get("answer") in _VERDICTS for each in records
    )


def with_answers_as_labels(records: list[Record], asked: list[str], origin: str) -> list[Record]:
    """The records, changed if they are Label Studio's or Prodigy's. The user named the `asked`."""
    if are_annotated_tasks(records):
        return _labelled_tasks(records, asked, origin)
    if not are_verdicts(records) or columns_named("answer", asked):
        return records
    # A rejected label says what the example is not, which is no label.
    refused = [each for each in records if each.pop("answer") != "accept"]
    for each in refused:
        each["label"] = None
    if refused:
        notify(
            f"{len(refused):,} line(s) of {origin} are unlabelled: their label was not accepted."
        )
    return records


def _labelled_tasks(tasks: list[Record], asked: list[str], origin: str) -> list[Record]:
    """Each task's number, its data, and the commonest of its answers; of equals, the latest."""
    answers: dict[str, dict[int, list[str]]] = defaultdict(dict)
    annotations = list(map(annotations_of, tasks))
    for row, done in enumerate(annotations):
        for _, given in done:
            for control in filter(given.get, given):
                answers[control].setdefault(row, []).insert(0, str(given[control]))
    named = [each for each in answers if columns_named(each, asked)]
    control = max(named or answers or ["label"], key=lambda c: (c == "label", len(answers[c])))
    if len(answers) > 1 and not named:
        notify(f"The labels of {origin} are the answers in {control!r}. For others, give --label.")
    if n_disputed := sum(len(set(each)) > 1 for each in answers[control].values()):
        notify(
            f"Annotators disagree on {n_disputed:,} task(s) of {origin}, which get their commonest "
            "answer. To count each answer as a vote, give the export with --labels too."
        )
    # An annotation without a choice says that no tag applies. For classes, that is a blank.
    unanswered = ["[]" if done else None for done in annotations]
    # Labels that were uploaded with the data would give the answers away.
    hidden = {name for name in ("label", control) if not columns_named(f"data.{name}", asked)}
    return [
        {
            **({"id": task["id"]} if "id" in task else {}),
            "data": {key: value for key, value in task["data"].items() if key not in hidden},
            control if named else "label": mode(answers[control].get(row) or [unanswered[row]]),
        }
        for row, task in enumerate(tasks)
    ]


def _objects(value: object) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
