"""The notation for layers: `@8`, `@-2`, `@10-14`, several of those with commas, or `@all`."""

import re
from collections.abc import Sequence

from lindley.core.errors import InputError

_RANGE = re.compile(r" ?(-?[0-9]{1,9})(?:-(-?[0-9]{1,9}))?")


def check_layers(written: str, spec: str) -> None:
    """Refuse what follows the `@` of `spec`, unless it is in the notation."""
    if written != "all" and not all(map(_RANGE.fullmatch, written.split(","))):
        raise InputError(
            f"'@{written}' in {spec!r} names no layers. Write @8, @-2, @10-14, @0,4,8 or @all."
        )


def choose_layers(written: str, available: Sequence[int], owner: str) -> tuple[int, ...]:
    """The layers that are `written`, among the rising `available` ones; -1 is the last."""
    if written == "all":
        return tuple(available)

    def position(layer: int) -> int:
        if -len(available) <= layer < 0:
            return len(available) + layer
        if layer not in available:
            has_gaps = available[-1] - available[0] >= len(available)
            choice = str(list(available)) if has_gaps else f"{available[0]} to {available[-1]}"
            raise InputError(f"{owner} has no layer {layer}. Choose from {choice}.")
        return available.index(layer)

    chosen: set[int] = set()
    for first, last in _RANGE.findall(written):
        start, stop = position(int(first)), position(int(last or first))
        if stop < start:
            raise InputError(f"The layers {first}-{last} run backwards. Write {last}-{first}.")
        chosen.update(available[start : stop + 1])
    return tuple(sorted(chosen))
