"""Learners. Those that need torch are in `lindley.agents.networks`."""

from typing import TYPE_CHECKING

import lazy_loader

from lindley.agents._clusters import cluster_means as cluster_means
from lindley.agents._clusters import clusters_of as clusters_of
from lindley.agents._contract import check_agent
from lindley.agents._registry import AGENTS as AGENTS
from lindley.agents._registry import resolve_agent as resolve_agent
from lindley.agents._saved_network import SavedNetwork as SavedNetwork
from lindley.agents._sklearn_agent import SklearnAgent
from lindley.agents.gp import GP, Linear

if TYPE_CHECKING:
    from lindley.agents._sklearn_classifier import AgentClassifier

__all__ = ["GP", "AgentClassifier", "Linear", "SklearnAgent", "check_agent"]

# It derives from scikit-learn's classes, whose import would add a second to every command.
__getattr__, _, _ = lazy_loader.attach(
    __name__, submod_attrs={"_sklearn_classifier": ["AgentClassifier"]}
)
