"""What a result was computed with."""

import math
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata
from typing import Any

from lindley.core.digests import digest
from lindley.core.protocols import Agent
from lindley.core.version import __version__
from lindley.execution._code import code_digest

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "polars", "onnxruntime", "torch", "transformers")


@cache
def versions() -> dict[str, str]:
    """The releases of Lindley, Python and those numerical libraries that are installed."""
    found = {"lindley": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def agent_key(agent: Agent) -> str | None:
    """A digest of a built-in agent's settings and code.

    It is None for an agent that holds the user's own code, which can change unnoticed, so that
    its results are never cached.
    """
    if not is_dataclass(agent) or not type(agent).__module__.startswith("lindley."):
        return None
    try:
        return digest(
            type(agent).__name__,
            _settings(agent),
            code_digest("lindley.agents", "lindley.core"),
            versions(),
        )
    except TypeError:
        return None


def describe_provenance(
    representations: Mapping[str, Mapping[str, Any]], agents: Mapping[str, Agent]
) -> dict[str, Any]:
    """What a saved run says it was computed with, given each representation's own provenance."""
    return {
        "versions": dict(versions()),
        "representations": {name: dict(each) for name, each in representations.items()},
        "agents": {name: describe_agent(agent) for name, agent in agents.items()},
    }


def describe_agent(agent: Agent) -> dict[str, Any]:
    """An agent's class and settings, as JSON values."""
    settings = {
        name: value if isinstance(value, str | int | None) or _is_finite(value) else _repr(value)
        for name, value in _settings(agent).items()
    }
    return {"class": type(agent).__name__, **settings}


def _settings(agent: object) -> dict[str, Any]:
    if is_dataclass(agent):
        return {field.name: getattr(agent, field.name) for field in fields(agent)}
    attributes = getattr(agent, "__dict__", {})
    return {name: value for name, value in attributes.items() if not name.startswith("_")}


def _repr(value: object) -> str:
    """Memory addresses are left out, since they would make every run look like another study."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def _is_finite(value: object) -> bool:
    return isinstance(value, float) and math.isfinite(value)
