"""From a trained network to a plain value."""

from lindley.agents._blueprint import Blueprint
from lindley.agents._saved_network import SavedNetwork
from lindley.agents.networks._posterior import NetworkBelief
from lindley.core.protocols import Belief
from lindley.core.scaling import Scaling


def saved(belief: NetworkBelief, scaling: Scaling) -> Belief:
    """`belief`, whose inputs get `scaling`, as a plain value; a user's network stays as it is."""
    blueprint = getattr(belief.network, "blueprint", None)
    if not isinstance(blueprint, Blueprint):
        return belief
    state = belief.network.state_dict()
    arrays = {name: tensor.cpu().numpy().copy() for name, tensor in state.items()}
    return SavedNetwork(blueprint, arrays, scaling, belief.sharpness, belief.trust)
