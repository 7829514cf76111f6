"""Reading treebanks, tables, arrays and images into one record."""

from lindley.datasets._dataset import Dataset, examples_of, label_set, labels_of
from lindley.datasets._decoding import read_lines
from lindley.datasets._describe import RESERVED_COLUMNS, describe, unreserved
from lindley.datasets._evaluation import describe_data, for_evaluation
from lindley.datasets._label_types import typed
from lindley.datasets._labels import are_tags, classes_of, label_text
from lindley.datasets._layout import Layout
from lindley.datasets._load import Source, is_table, load, load_like
from lindley.datasets._options import DataOptions, ignoring
from lindley.datasets._pimentel2021 import load_pimentel2021
from lindley.datasets._subset import subset_writer
from lindley.datasets._test_sets import Evaluation, SetName, load_evaluation, sources_of
from lindley.datasets._treebank import sentence_of
from lindley.datasets.tables._annotations import (
    annotations_of,
    answer_in,
    are_annotated_tasks,
    are_verdicts,
)
from lindley.datasets.tables._cells import (
    as_text,
    cell_at,
    columns_named,
    find_column,
    folded,
    listed,
)
from lindley.datasets.tables._frames import is_frame
from lindley.datasets.tables._json import json_records
from lindley.datasets.tables._numbers import as_numbers
from lindley.datasets.tables._reading import read_frame, read_table

__all__ = [
    "RESERVED_COLUMNS",
    "DataOptions",
    "Dataset",
    "Evaluation",
    "Layout",
    "SetName",
    "Source",
    "annotations_of",
    "answer_in",
    "are_annotated_tasks",
    "are_tags",
    "are_verdicts",
    "as_numbers",
    "as_text",
    "cell_at",
    "classes_of",
    "columns_named",
    "describe",
    "describe_data",
    "examples_of",
    "find_column",
    "folded",
    "for_evaluation",
    "ignoring",
    "is_frame",
    "is_table",
    "json_records",
    "label_set",
    "label_text",
    "labels_of",
    "listed",
    "load",
    "load_evaluation",
    "load_like",
    "load_pimentel2021",
    "read_frame",
    "read_lines",
    "read_table",
    "sentence_of",
    "sources_of",
    "subset_writer",
    "typed",
    "unreserved",
]
