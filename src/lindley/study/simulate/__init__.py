"""`simulate`: its plan of trials, its presets and its tables."""

from lindley.study.simulate._command import checked_targets, simulate

__all__ = ["checked_targets", "simulate"]
