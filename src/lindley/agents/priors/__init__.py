"""What is known before any label, as experts whose weights the labels decide."""

from lindley.agents.priors._agent import Informed, InformedBelief
from lindley.agents.priors._guesser import Guesser
from lindley.agents.priors._names import Names

__all__ = ["Guesser", "Informed", "InformedBelief", "Names"]
