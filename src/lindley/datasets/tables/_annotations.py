"""The records that annotation tools export, whose answers are labels and never features.

The formats are those of `label_studio_sdk.converter` 2.1, and of Prodigy's `db-out`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple, TypeAlias

from lindley.core.errors import InputError, notify
from lindley.datasets.tables._cells import columns_named

Record: TypeAlias = dict[str, Any]

# Where each of Label Studio's controls keeps its answer.
_ANSWERS = ("choices", "taxonomy", "number", "rating", "text")
_VERDICTS = ("accept", "reject", "ignore")


class Annotation(NamedTuple):
    """What one person answered for a Label Studio task, under the name of each control."""

    annotator: Any
    answers: dict[str, str | None]


def are_annotated_tasks(records: list[Record]) -> bool:
    """Whether the records are Label Studio's full export."""
    return all(isinstance(each.get("data"), dict) for each in records) and any(
        {"annotations", "completions"} & each.keys() for each in records
    )


def annotations_of(task: Record) -> list[Annotation]:
    """Those that were not cancelled, oldest first."""
    found = _objects(task.get("annotations") or task.get("completions"))
    done = [each for each in found if not each.get("was_cancelled", each.get("skipped"))]
    annotations = []
    for each in sorted(done, key=lambda each: str(each.get("created_at"))):
        who = each.get("completed_by")
        who = who.get("email") or who.get("id") if isinstance(who, dict) else who
        results = _objects(each.get("result"))
        answers = {str(part.get("from_name")): answer_in(part.get("value")) for part in results}
        annotations.append(Annotation(who, answers))
    return annotations


def answer_in(value: Any) -> str | None:
    """The label in a control's value; None if it holds none. Several choices stay a list."""
    if not isinstance(value, dict):
        return None
    found = next((value[key] for key in _ANSWERS if key in value), None)
    if "taxonomy" in value and isinstance(found, list):  # paths from the root
        found = [path[-1] if path and isinstance(path, list) else path for path in found]
    found = found[0] if isinstance(found, list) and len(found) == 1 else found
    return found if found is None or isinstance(found, str) else json.dumps(found)


def with_answers_as_labels(
    records: list[Record], names: Collection[str], origin: str
) -> list[Record]:
    """A record for each example, as it was unless it comes from Label Studio or Prodigy.

    Args:
        records: The objects of a JSON file.
        names: The columns that the user has asked for.
        origin: The file's name in messages.
    """
    if are_annotated_tasks(records):
        return _labelled_tasks(records, names, origin)
    if are_verdicts(records) and not columns_named("answer", list(names)):
        return _accepted(records, origin)
    return records


def are_verdicts(records: list[Record]) -> bool:
    """Whether each record says if its `label` was accepted, as Prodigy's do."""
    return any("label" in each for each in records) and all(
        each.get("answer") in _VERDICTS for each in records
    )


def _accepted(records: list[Record], origin: str) -> list[Record]:
    """A rejected label says what the example is not, which is no label."""
    if n_refused := sum(each["answer"] != "accept" for each in records):
        notify(
            f"{n_refused:,} line(s) of {origin} are unlabelled, since their `answer` is `reject` "
            "or `ignore`."
        )
    return [
        {key: value for key, value in each.items() if key != "answer"}
        | {"label": each.get("label") if each["answer"] == "accept" else None}
        for each in records
    ]


def _labelled_tasks(tasks: list[Record], names: Collection[str], origin: str) -> list[Record]:
    """Each task's number, its data, and the commonest of its answers; of equals, the latest."""
    answers: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row, task in enumerate(tasks):
        for annotation in annotations_of(task):
            for control, answer in annotation.answers.items():
                if answer is not None:
                    answers[control][row].append(answer)
    control = _label_control({name: len(rows) for name, rows in answers.items()}, names, origin)
    if n_disputed := sum(len(set(each)) > 1 for each in answers[control].values()):
        notify(
            f"Annotators disagree on {n_disputed:,} task(s) of {origin}, which get their commonest "
            "answer. To count each answer as a vote, give the export with --labels too."
        )
    labels = {
        row: Counter(reversed(each)).most_common(1)[0][0] for row, each in answers[control].items()
    }
    column = control if columns_named(control, list(names)) else "label"
    # Labels that were uploaded with the data would give the answers away.
    hidden = {name for name in ("label", control) if not columns_named(f"data.{name}", list(names))}
    return [
        ({"id": task["id"]} if "id" in task else {})
        | {"data": {key: value for key, value in task["data"].items() if key not in hidden}}
        | {column: labels.get(row)}
        for row, task in enumerate(tasks)
    ]


def _label_control(n_answers: dict[str, int], names: Collection[str], origin: str) -> str:
    """The control that the user names, or that is named `label`, or that was used most."""

    def merit(name: str) -> tuple[bool, bool, int]:
        return bool(columns_named(name, list(names))), name == "label", n_answers[name]

    best, *others = sorted(n_answers, key=merit, reverse=True) or ["label"]
    if others and merit(others[0]) == merit(best):
        raise InputError(
            f"{origin} has answers in {best!r} and {others[0]!r}. Name the labels with --label."
        )
    if others and not merit(best)[0]:
        notify(f"The labels of {origin} are taken from {best!r}, and not from {others[0]!r}.")
    return best


def _objects(value: object) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
