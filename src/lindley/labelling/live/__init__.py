"""A workspace for a person who answers one row at a time: all that the labelling page shows."""

from lindley.labelling.live._answers import open_answers
from lindley.labelling.live._check import Check
from lindley.labelling.live._journal import ConflictError, Request
from lindley.labelling.live._monitor import Monitor, Progress
from lindley.labelling.live._session import LiveSession, MergeError

__all__ = [
    "Check",
    "ConflictError",
    "LiveSession",
    "MergeError",
    "Monitor",
    "Progress",
    "Request",
    "open_answers",
]
