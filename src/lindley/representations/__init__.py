"""From the specs that users write to the vectors of a data set."""

from lindley.representations._applying import applied
from lindley.representations._embedding_file import (
    example_ids,
    origin_of,
    read_origin,
    stacked,
    write_activations,
    write_embedding,
)
from lindley.representations._given import file_in
from lindley.representations._memory import (
    require_room,
)
from lindley.representations._names import encode_names
from lindley.representations._represent import (
    RepresentationSpec,
    RepresentationSpecs,
    represent_all,
    represent_one,
)
from lindley.representations._representation import Representation, joined

__all__ = [
    "Representation",
    "RepresentationSpec",
    "RepresentationSpecs",
    "applied",
    "encode_names",
    "example_ids",
    "file_in",
    "joined",
    "origin_of",
    "read_origin",
    "represent_all",
    "represent_one",
    "require_room",
    "stacked",
    "write_activations",
    "write_embedding",
]
