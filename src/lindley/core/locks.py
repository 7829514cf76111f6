"""Locks between runs, on the file systems that have them."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def system_lock(path: Path, *, wait: bool) -> BaseFileLock:
    """Never filelock's soft lock, which stays for ever if its run dies on another machine."""
    return FileLock(path, blocking=wait, fallback_to_soft=False)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Keep other runs out of the block. The system frees the lock of a process that is killed.

    Some network file systems have no locks. The block then runs without one.
    Without `wait`, a lock that is held raises filelock's `Timeout`.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(system_lock(path, wait=wait))
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
        yield
