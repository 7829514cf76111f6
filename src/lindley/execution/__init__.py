"""Where work runs: units that are cached by key, their workers, and progress."""

from lindley.execution._assignment import WorkUnit
from lindley.execution._code import code_digest
from lindley.execution._executors import Scheduler
from lindley.execution._progress import Advance
from lindley.execution._provenance import agent_key, describe_provenance
from lindley.execution._runtime import Runtime

__all__ = [
    "Advance",
    "Runtime",
    "Scheduler",
    "WorkUnit",
    "agent_key",
    "code_digest",
    "describe_provenance",
]
