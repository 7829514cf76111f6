"""Figures, pages and tables, drawn from saved runs alone."""

from lindley.reporting._figure import draw_curves
from lindley.reporting._files import write_report
from lindley.reporting._latex import render_latex
from lindley.reporting._overview import findings
from lindley.reporting._page import notebook_html, render_page
from lindley.reporting._result import Result

__all__ = [
    "Result",
    "draw_curves",
    "findings",
    "notebook_html",
    "render_latex",
    "render_page",
    "write_report",
]
