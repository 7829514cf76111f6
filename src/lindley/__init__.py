"""What a representation or an example is worth, in bits, to a learner with few labels."""

from importlib import import_module
from typing import TYPE_CHECKING

from lindley.core.version import __version__

if TYPE_CHECKING:
    from lindley.agents import GP, AgentClassifier, Linear, SklearnAgent, check_agent
    from lindley.core.errors import InputError, LindleyError, LindleyWarning
    from lindley.core.examples import Examples
    from lindley.core.protocols import Agent, Belief, Draws, Posterior
    from lindley.datasets import load
    from lindley.exact import H, I, Joint
    from lindley.study._result import Result
    from lindley.study.check import check
    from lindley.study.coreset import coreset
    from lindley.study.demo import demo
    from lindley.study.embed import embed
    from lindley.study.info import info
    from lindley.study.probe import probe
    from lindley.study.report import report
    from lindley.study.score import score
    from lindley.study.select import select
    from lindley.study.simulate import simulate

__all__ = [
    "GP",
    "Agent",
    "AgentClassifier",
    "Belief",
    "Draws",
    "Examples",
    "H",
    "I",
    "InputError",
    "Joint",
    "LindleyError",
    "LindleyWarning",
    "Linear",
    "Posterior",
    "Result",
    "SklearnAgent",
    "__version__",
    "check",
    "check_agent",
    "coreset",
    "demo",
    "embed",
    "info",
    "load",
    "probe",
    "report",
    "score",
    "select",
    "simulate",
]

# Each name is imported when it is first used, so that `lindley --help` starts at once.
_HOMES = {
    "agents": ("GP", "Linear", "SklearnAgent", "AgentClassifier", "check_agent"),
    "core.errors": ("InputError", "LindleyError", "LindleyWarning"),
    "core.examples": ("Examples",),
    "core.protocols": ("Agent", "Belief", "Posterior", "Draws"),
    "datasets": ("load",),
    "exact": ("H", "I", "Joint"),
    "study._result": ("Result",),
    "study.check": ("check",),
    "study.coreset": ("coreset",),
    "study.demo": ("demo",),
    "study.embed": ("embed",),
    "study.info": ("info",),
    "study.probe": ("probe",),
    "study.report": ("report",),
    "study.score": ("score",),
    "study.select": ("select",),
    "study.simulate": ("simulate",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"lindley.{module}"), name)
    raise AttributeError(f"module 'lindley' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
