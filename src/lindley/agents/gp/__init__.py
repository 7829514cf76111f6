"""The default agent, `GP`, and its linear sibling."""

from lindley.agents.gp._logistic import Logistic
from lindley.agents.gp._settings import GP, Linear

__all__ = ["GP", "Linear", "Logistic"]
