"""Figures, pages and tables, drawn from saved runs alone."""

from lindley.reporting._audit import (
    IS_FLAGGED,
    Audit,
    audit_page,
    content_of,
    is_audit_page,
    top_rows,
)
from lindley.reporting._files import draw_figure, write_report
from lindley.reporting._latex import render_latex
from lindley.reporting._measure import MEASURES
from lindley.reporting._overview import findings, render_text
from lindley.reporting._page import notebook_html, render_page
from lindley.reporting._result import Result

__all__ = [
    "IS_FLAGGED",
    "MEASURES",
    "Audit",
    "Result",
    "audit_page",
    "content_of",
    "draw_figure",
    "findings",
    "is_audit_page",
    "notebook_html",
    "render_latex",
    "render_page",
    "render_text",
    "top_rows",
    "write_report",
]
