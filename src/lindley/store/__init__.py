"""What Lindley keeps on disk: the cache, and the results of runs."""

from lindley.store._cache import Cache, Entry, write_array
from lindley.store._csv import claim_csv, csv_text, write_csv
from lindley.store._folder import replace_files, whole_file
from lindley.store._parts import join_parts, parts_of
from lindley.store._run import Run, claim_folder, read_run, write_run

__all__ = [
    "Cache",
    "Entry",
    "Run",
    "claim_csv",
    "claim_folder",
    "csv_text",
    "join_parts",
    "parts_of",
    "read_run",
    "replace_files",
    "whole_file",
    "write_array",
    "write_csv",
    "write_run",
]
