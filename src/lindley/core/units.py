"""Nats inside, bits for people."""

import math
from typing import Literal, TypeAlias

from lindley.core.errors import unknown_name

Unit: TypeAlias = Literal["bits", "nats"]

_PER_NAT = {"bits": 1 / math.log(2), "nats": 1.0}


def per_nat(unit: str) -> float:
    """The factor that turns nats into `unit`."""
    if unit not in _PER_NAT:
        raise unknown_name("unit", unit, _PER_NAT)
    return _PER_NAT[unit]
