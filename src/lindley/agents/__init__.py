"""Learners. Those that need torch are in `lindley.agents.networks`."""

from lindley.agents._contract import check_agent
from lindley.agents._gp import GP, Linear
from lindley.agents._registry import resolve_agent

__all__ = ["GP", "Linear", "check_agent", "resolve_agent"]
