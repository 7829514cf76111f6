"""Reading treebanks, tables, arrays and images into one record."""

from lindley.datasets._cells import as_numbers, as_text, find_column
from lindley.datasets._dataset import Dataset
from lindley.datasets._evaluation import for_evaluation
from lindley.datasets._load import Source, load
from lindley.datasets._options import DataOptions
from lindley.datasets._tables import read_table

__all__ = [
    "DataOptions",
    "Dataset",
    "Source",
    "as_numbers",
    "as_text",
    "find_column",
    "for_evaluation",
    "load",
    "read_table",
]
