"""Neural networks, most with consistent MC dropout. They need the `torch` extra."""

from lindley.core.errors import require_extra

require_extra("torch", "A network agent", "torch")

from lindley.agents.networks._agents import DropoutMLP, LeNet, MCDropout, ResNet18  # noqa: E402
from lindley.agents.networks._paper_mlp import Architecture, PaperMLP  # noqa: E402
from lindley.agents.networks._posterior import DropoutPosterior  # noqa: E402

__all__ = [
    "Architecture",
    "DropoutMLP",
    "DropoutPosterior",
    "LeNet",
    "MCDropout",
    "PaperMLP",
    "ResNet18",
]
