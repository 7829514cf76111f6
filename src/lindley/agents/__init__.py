"""Learners. Those that need torch are in `lindley.agents.networks`."""

from typing import TYPE_CHECKING

from lindley.agents._contract import check_agent
from lindley.agents._gp import GP, Linear
from lindley.agents._registry import resolve_agent as resolve_agent
from lindley.agents._sklearn_agent import SklearnAgent

if TYPE_CHECKING:
    from lindley.agents._sklearn_classifier import AgentClassifier

__all__ = ["GP", "AgentClassifier", "Linear", "SklearnAgent", "check_agent"]


def __getattr__(name: str) -> type["AgentClassifier"]:
    # It derives from scikit-learn's classes, whose import would add a second to every command.
    if name != "AgentClassifier":
        raise AttributeError(f"module 'lindley.agents' has no attribute {name!r}")
    from lindley.agents._sklearn_classifier import AgentClassifier

    return AgentClassifier
