"""What a representation or an example is worth, in bits, to a learner with few labels."""

import lazy_loader

# The names are those of `__init__.pyi`. Each is imported when it is first used, so that
# `lindley --help` starts at once.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("agents", "exact", "probing", "selection")]
