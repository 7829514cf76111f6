"""Locks between runs, on the file systems that have them."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Keep other runs out of the block. The system frees the lock of a process that is killed.

    Some network file systems have no locks. The block then runs without one.
    Without `wait`, a lock that is held raises filelock's `Timeout`.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path, blocking=wait))
        except NotImplementedError:  # how older releases of filelock report ENOSYS
            pass
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
        yield
