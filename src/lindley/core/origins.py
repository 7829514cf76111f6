"""How a row came to be labelled."""

from enum import IntEnum


class Origin(IntEnum):
    """Only `RANDOM` rows are a sample of their pool. Files spell the names in lower case."""

    UNKNOWN = 0
    PICKED = 1
    RANDOM = 2
    REVIEW = 3

    def __str__(self) -> str:
        return self.name.lower()
