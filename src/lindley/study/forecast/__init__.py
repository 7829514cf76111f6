"""`lindley.forecast`."""

from lindley.study.forecast._command import forecast

__all__ = ["forecast"]
