"""What a representation or an example is worth, in bits, to a learner with few labels."""

from importlib import import_module
from typing import Any

from lindley.core.version import __version__

_HOMES = {
    "check": "lindley.study.check",
    "coreset": "lindley.study.coreset",
    "demo": "lindley.study.demo",
    "embed": "lindley.study.embed",
    "info": "lindley.study.info",
    "load": "lindley.datasets",
    "probe": "lindley.study.probe",
    "report": "lindley.study.report",
    "score": "lindley.study.score",
    "select": "lindley.study.select",
    "simulate": "lindley.study.simulate",
    "Examples": "lindley.core.examples",
    "InputError": "lindley.core.errors",
    "LindleyError": "lindley.core.errors",
    "LindleyWarning": "lindley.core.errors",
}

__all__ = ["__version__"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lindley' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
