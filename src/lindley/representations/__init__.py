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
from lindley.representations._guesses import Guesses, GuessSource
from lindley.representations._memory import require_room
from lindley.representations._names import encode_names
from lindley.representations._priors import (
    NAMES,
    Priors,
    WithPriors,
    columns_of_guesses,
    for_study,
    with_priors,
)
from lindley.representations._represent import (
    RepresentationSpec,
    RepresentationSpecs,
    represent_all,
    represent_one,
)
from lindley.representations._representation import Representation, joined

__all__ = [
    "NAMES",
    "GuessSource",
    "Guesses",
    "Priors",
    "Representation",
    "RepresentationSpec",
    "RepresentationSpecs",
    "WithPriors",
    "applied",
    "columns_of_guesses",
    "encode_names",
    "example_ids",
    "file_in",
    "for_study",
    "joined",
    "origin_of",
    "read_origin",
    "represent_all",
    "represent_one",
    "require_room",
    "stacked",
    "with_priors",
    "write_activations",
    "write_embedding",
]
