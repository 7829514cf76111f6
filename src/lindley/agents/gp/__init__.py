"""The default agent, `GP`, and its linear sibling."""

from lindley.agents.gp._settings import GP, Linear

__all__ = ["GP", "Linear"]
