"""Agents by name."""

from lindley.agents.gp import GP, Linear
from lindley.core.errors import InputError, require_extra, unknown_name
from lindley.core.protocols import Agent

_PLAIN = {"gp": GP, "linear": Linear}
_NETWORKS = {
    "paper-mlp": "PaperMLP",
    "dropout-mlp": "DropoutMLP",
    "lenet": "LeNet",
    "resnet18": "ResNet18",
}

AGENTS = (*_PLAIN, *_NETWORKS)
"""Every name."""


def resolve_agent(agent: str | Agent, *, device: str | None = None) -> tuple[str, Agent]:
    """The name and the settings of an agent given as either; `device` is for networks by name."""
    if isinstance(agent, str):
        return agent, _by_name(agent, device)
    if not isinstance(agent, Agent) or isinstance(agent, type):
        raise InputError(
            f"{agent!r} is no agent. Give a name such as 'gp', an object with an `observe` method, "
            "or a scikit-learn classifier inside `SklearnAgent`."
        )
    names = {kind.__name__: name for name, kind in _PLAIN.items()}
    names |= {kind: name for name, kind in _NETWORKS.items()}
    kind = type(agent).__name__
    return names.get(kind, kind), agent


def _by_name(name: str, device: str | None) -> Agent:
    if name in _PLAIN:
        return _PLAIN[name]()
    if name not in _NETWORKS:
        raise unknown_name("agent", name, AGENTS)
    require_extra("torch", f"The agent {name!r}", "torch")
    from lindley.agents import networks

    network: Agent = getattr(networks, _NETWORKS[name])(**({"device": device} if device else {}))
    return network
