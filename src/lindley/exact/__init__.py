"""Exact information on small tables: the notation, Bayesian agents, and a check of claims.

Plain numbers are in nats; a `Quantity` has both `bits` and `nats`.
"""

from lindley.exact._agent import Decomposition, ExactAgent, v_information
from lindley.exact._beliefs import Beliefs
from lindley.exact._dirichlet import Dirichlet
from lindley.exact._divergences import cross_entropy, information_content, kl_divergence
from lindley.exact._expression import Expression as Expression
from lindley.exact._hypotheses import Hypotheses
from lindley.exact._joint import Joint, Variable
from lindley.exact._notation import H, I
from lindley.exact._parser import parse as parse
from lindley.exact._quantity import Quantity
from lindley.exact._search import CounterExample, search
from lindley.exact._stirling import StirlingBound, stirling_bound

__all__ = [
    "Beliefs",
    "CounterExample",
    "Decomposition",
    "Dirichlet",
    "ExactAgent",
    "H",
    "Hypotheses",
    "I",
    "Joint",
    "Quantity",
    "StirlingBound",
    "Variable",
    "cross_entropy",
    "information_content",
    "kl_divergence",
    "search",
    "stirling_bound",
    "v_information",
]
