"""`probe`: its plan of curves, its presets and its tables."""

from lindley.study.probe._command import probe

__all__ = ["probe"]
