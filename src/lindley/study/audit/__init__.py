"""`lindley.audit`: which labels are wrong."""

from lindley.study.audit._command import audit, report_file

__all__ = ["audit", "report_file"]
