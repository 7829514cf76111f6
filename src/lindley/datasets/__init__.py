"""Reading treebanks, tables, arrays and images into one record."""

from lindley.datasets._dataset import Dataset
from lindley.datasets._options import DataOptions

__all__ = ["DataOptions", "Dataset"]
