"""What Lindley keeps on disk: the cache, and the results of runs."""

from lindley.store._cache import Cache, Entry, write_array
from lindley.store._checksums import cells_of, is_untouched, with_checksum
from lindley.store._csv import write_csv
from lindley.store._folder import replace_files, whole_file
from lindley.store._overwriting import claim, csv_path, may_hold_labels
from lindley.store._parts import join_parts, parts_of
from lindley.store._run import Run, claim_folder, read_run, write_run

__all__ = [
    "Cache",
    "Entry",
    "Run",
    "cells_of",
    "claim",
    "claim_folder",
    "csv_path",
    "is_untouched",
    "join_parts",
    "may_hold_labels",
    "parts_of",
    "read_run",
    "replace_files",
    "whole_file",
    "with_checksum",
    "write_array",
    "write_csv",
    "write_run",
]
