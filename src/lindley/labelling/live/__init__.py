"""A `Session` for a person who answers one row at a time: all that the labelling page shows."""

from lindley.labelling.live._answers import open_answers
from lindley.labelling.live._check import Check
from lindley.labelling.live._monitor import Monitor, Progress
from lindley.labelling.live._session import ConflictError, LiveSession

__all__ = [
    "Check",
    "ConflictError",
    "LiveSession",
    "Monitor",
    "Progress",
    "open_answers",
]
