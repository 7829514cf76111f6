"""The labelling page: a local server that shows a `LiveSession`."""

from lindley.web._command import label

__all__ = ["label"]
