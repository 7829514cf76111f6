"""`simulate`: its plan of trials, its presets and its tables."""

from lindley.study.simulate._command import simulate

__all__ = ["simulate"]
