"""Where work runs: units that are cached by key, their workers, and progress."""

from lindley.execution._assignment import WorkUnit
from lindley.execution._executors import Scheduler
from lindley.execution._progress import Advance, progress_bar
from lindley.execution._provenance import agent_key, code_digest, describe_provenance
from lindley.execution._workers import IN_PROCESS, Workers, start_workers

__all__ = [
    "IN_PROCESS",
    "Advance",
    "Scheduler",
    "WorkUnit",
    "Workers",
    "agent_key",
    "code_digest",
    "describe_provenance",
    "progress_bar",
    "start_workers",
]
