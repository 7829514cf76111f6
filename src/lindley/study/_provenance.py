"""What a result was computed with."""

import math
import platform
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import numpy as np

from lindley.core.digests import digest, file_digest
from lindley.core.entropy import entropy
from lindley.core.items import Sentences
from lindley.core.protocols import Agent
from lindley.core.units import Unit, per_nat
from lindley.core.version import __version__
from lindley.datasets import Dataset
from lindley.study._representation import Representation

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "polars", "torch", "transformers")


def versions() -> dict[str, str]:
    """The releases of Lindley, Python and those numerical libraries that are installed."""
    found = {"lindley": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


@cache
def code_digest(*parts: str) -> str:
    """A digest of some of Lindley's packages and files, so changed code gets no stale result."""
    root = Path(str(resources.files("lindley")))
    paths = [root / part for part in parts]
    files = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    return digest([file_digest(file) for file in sorted(files)])


def agent_key(agent: Agent) -> str | None:
    """A digest of a built-in agent's settings and code.

    It is None for an agent that holds the user's own code, which can change unnoticed, so that
    its results are never cached.
    """
    if not is_dataclass(agent) or not type(agent).__module__.startswith("lindley."):
        return None
    try:
        return digest(
            type(agent).__name__, _settings(agent), code_digest("agents", "core"), versions()
        )
    except TypeError:
        return None


def describe_provenance(
    representations: Iterable[Representation], agents: Mapping[str, Agent]
) -> dict[str, Any]:
    """What a saved run says it was computed with."""
    return {
        "versions": versions(),
        "representations": {each.name: dict(each.provenance) for each in representations},
        "agents": {name: describe_agent(agent) for name, agent in agents.items()},
    }


def describe_agent(agent: Agent) -> dict[str, Any]:
    """An agent's class and settings, as JSON values."""
    settings = {
        name: value if isinstance(value, str | int | None) or _is_finite(value) else _repr(value)
        for name, value in _settings(agent).items()
    }
    return {"class": type(agent).__name__, **settings}


def describe_data(dataset: Dataset, unit: Unit) -> dict[str, Any]:
    """What a saved run says of its data, which has a test split."""
    groups, test = dataset.groups, dataset.test
    group_name = "sentences" if isinstance(dataset.items, Sentences) else "groups"
    frequencies = np.bincount(dataset.labels[test]) / len(test)
    return {
        "name": dataset.name,
        "task": dataset.task,
        "classes": list(dataset.classes),
        "n_train": len(dataset.train),
        "n_test": len(test),
        "n_test_groups": len(test if groups is None else np.unique(groups[test])),
        "group_name": "examples" if groups is None else group_name,
        "label_entropy": per_nat(unit) * float(entropy(frequencies)),
        "digest": dataset.digest,
    }


def _settings(agent: object) -> dict[str, Any]:
    if is_dataclass(agent):
        return {field.name: getattr(agent, field.name) for field in fields(agent)}
    attributes = getattr(agent, "__dict__", {})
    return {name: value for name, value in attributes.items() if not name.startswith("_")}


def _repr(value: object) -> str:
    """Without addresses in memory, which would make every run look like another study."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def _is_finite(value: object) -> bool:
    return isinstance(value, float) and math.isfinite(value)
