"""The layers of a built-in network, in a form that needs no torch."""

from dataclasses import dataclass

from lindley.core.values import plain


@plain("network.blueprint")
@dataclass(frozen=True)
class Blueprint:
    """All that is needed to build one of the built-in networks again."""

    family: str
    n_features: int
    n_classes: int
    hidden: tuple[int, ...] = ()
