"""What a representation or an example is worth, in bits, to a learner with few labels."""

from importlib import import_module
from typing import TYPE_CHECKING

from lindley.core.version import __version__

if TYPE_CHECKING:
    from lindley.agents import GP, AgentClassifier, Linear, SklearnAgent, check_agent
    from lindley.core.errors import InputError, LindleyError, LindleyWarning
    from lindley.core.examples import Examples
    from lindley.core.protocols import Agent, Belief, Draws, Posterior
    from lindley.datasets import Dataset, load
    from lindley.exact import H, I, Joint
    from lindley.store import Run
    from lindley.study._result import Result
    from lindley.study._selection import Selection
    from lindley.study.check import Verdict, check
    from lindley.study.coreset import coreset
    from lindley.study.demo import demo
    from lindley.study.embed import Embedding, embed
    from lindley.study.info import Information, info
    from lindley.study.probe import probe
    from lindley.study.report import Report, report
    from lindley.study.score import score
    from lindley.study.select import select
    from lindley.study.simulate import simulate

__all__ = [
    "GP",
    "Agent",
    "AgentClassifier",
    "Belief",
    "Dataset",
    "Draws",
    "Embedding",
    "Examples",
    "H",
    "I",
    "Information",
    "InputError",
    "Joint",
    "LindleyError",
    "LindleyWarning",
    "Linear",
    "Posterior",
    "Report",
    "Result",
    "Run",
    "Selection",
    "SklearnAgent",
    "Verdict",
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
    "datasets": ("load", "Dataset"),
    "exact": ("H", "I", "Joint"),
    "store": ("Run",),
    "study._result": ("Result",),
    "study._selection": ("Selection",),
    "study.check": ("check", "Verdict"),
    "study.coreset": ("coreset",),
    "study.demo": ("demo",),
    "study.embed": ("embed", "Embedding"),
    "study.info": ("info", "Information"),
    "study.probe": ("probe",),
    "study.report": ("report", "Report"),
    "study.score": ("score",),
    "study.select": ("select",),
    "study.simulate": ("simulate",),
}
_PUBLIC_PACKAGES = ("agents", "exact", "probing", "selection")


def __getattr__(name: str) -> object:
    if name in _PUBLIC_PACKAGES:
        return import_module(f"lindley.{name}")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"lindley.{module}"), name)
    raise AttributeError(f"module 'lindley' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PUBLIC_PACKAGES]
