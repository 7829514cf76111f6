"""Running a contender under the released code, in the same run as ours.

    ours = bench.run("ours", command, cache, arguments)
    theirs = bench.run("the release", released(command), other_cache, arguments)

The contender's module is imported under the released code, so it may import only names that the
release has. Its arguments and its answer must hold none of Lindley's own classes.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.harness import Contender

COMMIT = "e90c8f0"


def released(contender: Contender) -> Contender:
    """`contender`, a function of a module, for which `lindley` is the released package."""
    return partial(_under, _exported().name, contender.__module__, contender.__name__)


@cache
def _exported() -> tempfile.TemporaryDirectory:
    """The released source, which is removed when this process ends."""
    folder = tempfile.TemporaryDirectory(prefix="lindley-released-")
    export = ["git", "archive", f"{COMMIT}:src"]
    archive = subprocess.check_output(export, cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    return folder


def _under(source: str, module: str, name: str, *arguments: Any) -> Callable[[], Any]:
    if "lindley" in sys.modules:
        raise RuntimeError("Today's lindley is already imported; pass only plain arguments.")
    sys.path.insert(0, source)
    os.environ["PYTHONPATH"] = source  # For its own worker processes.
    return getattr(import_module(module), name)(*arguments)
