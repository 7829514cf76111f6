"""The data frames of polars, pandas and Hugging Face `datasets`."""

import sys
from collections.abc import Collection, Iterator
from typing import Any

import polars as pl

from lindley.core.errors import notify
from lindley.datasets.tables._cells import series_of
from lindley.datasets.tables._json import flattened, named_frame, without_structs

_ORIGIN = "The data frame"
_MEDIA = ("Image", "Audio", "Video")


def is_frame(source: object) -> bool:
    """Whether `source` is a polars or pandas frame, or a Hugging Face `Dataset`."""
    return (
        isinstance(source, pl.DataFrame | pl.LazyFrame)
        or _is_instance(source, "pandas", "DataFrame")
        or _is_instance(source, "datasets", "Dataset")
    )


def from_frame(frame: Any, names: Collection[str]) -> pl.DataFrame:
    """The frame in polars, with the keys of nested objects as columns."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        columns = frame.lazy().collect().get_columns()
    elif _is_instance(frame, "pandas", "DataFrame"):
        columns = list(_pandas_columns(frame, names))
    else:
        columns = list(_hugging_face_columns(frame))
    return named_frame(
        [each for column in columns for each in without_structs(column, names)], _ORIGIN
    )


def _is_instance(source: object, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)
    # A user's own module may be named `datasets` too.
    return isinstance(kind, type) and isinstance(source, kind) and hasattr(source, "shape")


def _pandas_columns(frame: Any, names: Collection[str]) -> Iterator[pl.Series]:
    """Column by column, since polars' own conversion would need pyarrow."""
    for name, column in frame.items():
        if column.dtype == object and any(isinstance(cell, dict) for cell in column):
            yield from flattened(str(name), list(column.to_numpy(na_value=None)), names, _ORIGIN)
        else:
            yield series_of(column, str(name))


def _hugging_face_columns(dataset: Any) -> Iterator[pl.Series]:
    for column in dataset.to_polars():
        feature = dataset.features[column.name]
        if type(feature).__name__ in _MEDIA:
            notify(
                f"The column {column.name!r} holds media, and is not used. Give images as files."
            )
        elif hasattr(feature, "int2str"):  # a `ClassLabel`, in which -1 is no label
            classes = dict(enumerate(feature.names))
            yield column.replace_strict(classes, default=None, return_dtype=pl.String)
        elif hasattr(getattr(feature, "feature", None), "int2str"):  # a list of them
            tags = dict(enumerate(feature.feature.names))
            yield column.cast(pl.List(pl.Int64)).list.eval(
                pl.element().replace_strict(tags, default=None)
            )
        else:
            yield column
