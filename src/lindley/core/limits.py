"""What Lindley refuses before it starts: sizes that mark a mistake, and runs that cannot fit.

`docs/reference/data.md` has the same limits as a table.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from lindley.core.errors import InputError

MAX_CLASSES = 25_000
MAX_RARE_CLASSES = 2_000
"""The limit where classes average fewer than two rows each, which suggests a column of ids."""

MAX_COLUMNS = 100_000
MAX_LINE_BYTES = 50 * 10**6
MAX_UNPACKED_BYTES = 2 * 10**9
"""For gzipped text, a workbook and a download. Arrays and Parquet are bounded by memory alone."""

_UNITS = {"kB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12}
_SIZE = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([MGT])B?", re.IGNORECASE)
_TOO_LITTLE_TO_CHECK = 10**7
_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


def require_memory(n_bytes: float, purpose: str, remedy: str) -> None:
    """Refuse work that needs more memory than this process can get.

    Args:
        n_bytes: An estimate of what the work adds to the memory in use.
        purpose: The work, as the subject of a sentence.
        remedy: A sentence on how to need less.
    """
    if n_bytes < _TOO_LITTLE_TO_CHECK:
        return
    room, bound = min(_room_by_limit())
    if n_bytes > room:
        raise InputError(
            f"{purpose} needs about {in_bytes(n_bytes)} of memory, but {bound} leaves "
            f"{in_bytes(max(room, 0))}. {remedy} To try it anyway, set LINDLEY_MEMORY to a size "
            "above the estimate, such as LINDLEY_MEMORY=500GB."
        )


def free_memory() -> float:
    """The bytes that this process can still get."""
    return min(_room_by_limit())[0]


def require_unpackable(n_bytes: int, origin: object, remedy: str) -> None:
    """Refuse a packed file once it is known to hold at least `n_bytes`, if that is too much."""
    if n_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{origin} unpacks to {in_bytes(n_bytes)} or more, and the limit is "
            f"{in_bytes(MAX_UNPACKED_BYTES)}. {remedy}"
        )


def in_bytes(n_bytes: float) -> str:
    """A size for people, such as `1.5 GB`."""
    unit = next((unit for unit, size in _UNITS.items() if n_bytes < 1000 * size), "TB")
    return f"{n_bytes / _UNITS[unit]:,.1f}".removesuffix(".0") + f" {unit}"


def _room_by_limit() -> Iterator[tuple[float, str]]:
    """The free bytes under each limit, and its name. Other processes come and go: none counts."""
    if stated := os.environ.get("LINDLEY_MEMORY", "").strip():
        if not (size := _SIZE.fullmatch(stated)):
            raise InputError(f"LINDLEY_MEMORY is {stated!r}; give a size, such as 16GB or 500MB.")
        yield float(size[1]) * _UNITS[f"{size[2].upper()}B"], "LINDLEY_MEMORY"
        return
    used = psutil.Process().memory_info()
    held = used.rss - getattr(used, "shared", 0)  # pages of mapped files can be given back
    yield psutil.virtual_memory().total - held, "this machine"
    if sys.platform == "linux":
        import resource

        for limit in _cgroup_limits():
            yield limit - held, "the limit of this container or job"
        caps = ((resource.RLIMIT_AS, used.vms, "-v"), (resource.RLIMIT_DATA, used.data, "-d"))
        for kind, taken, flag in caps:
            if (cap := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield cap - taken, f"ulimit {flag}"


def _cgroup_limits() -> Iterator[int]:
    """The limits on this process's control group and on those above it, in either version."""
    memberships = _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = PurePosixPath(path.lstrip("/"))
        for each in (group, *group.parents):
            with suppress(OSError, ValueError):  # hidden from a container, or "max"
                yield int((_CGROUP_ROOT / controllers / each / name).read_text())
