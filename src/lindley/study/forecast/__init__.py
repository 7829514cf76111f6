"""`lindley.forecast`: how accuracy will grow with more labels."""

from lindley.study.forecast._command import forecast

__all__ = ["forecast"]
