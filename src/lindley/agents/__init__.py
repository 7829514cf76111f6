"""Learners. Those that need torch are in `lindley.agents.networks`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lindley.agents._clusters import cluster_means as cluster_means
from lindley.agents._clusters import clusters_of as clusters_of
from lindley.agents._contract import check_agent
from lindley.agents._registry import AGENTS as AGENTS
from lindley.agents._registry import resolve_agent as resolve_agent
from lindley.agents._saved_network import SavedNetwork as SavedNetwork
from lindley.agents._sklearn_agent import SklearnAgent
from lindley.agents.gp import GP, Linear

if TYPE_CHECKING:
    from lindley.models._estimators import AgentClassifier

__all__ = ["GP", "AgentClassifier", "Linear", "SklearnAgent", "check_agent"]


def __getattr__(name: str) -> Any:
    # The classifier reads tables and texts, so it is defined in a higher layer than this.
    if name != "AgentClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("lindley").AgentClassifier
