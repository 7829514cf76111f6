"""`vectors:PATH`: static word vectors, from a file that is named by its digest."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import file_digest
from lindley.core.errors import InputError
from lindley.core.items import Sentences, Texts
from lindley.core.values import plain
from lindley.encoders._encoding import Encoding, Unfitted
from lindley.encoders._vector_files import read_vectors
from lindley.encoders._words import Bags, bags_of_words, mean_of_words


def word_vectors(file: str) -> Unfitted:
    """Nothing is learnt, but the file must know some word of the data."""
    if not (path := Path(file).expanduser()).is_file():
        raise InputError(
            f"vectors:{file} names no file. Write vectors:PATH, with the path of a fastText, GloVe "
            "or word2vec file."
        )
    sha256 = file_digest(path)

    def fit(items: Sentences | Texts, _: Ints) -> WordLookup:
        bags = bags_of_words(items, np.arange(len(items)))
        for _word, vector in read_vectors(path, _wanted(bags)):
            return WordLookup(str(path.absolute()), sha256, len(vector))
        raise InputError(
            f"{path} has a vector for none of the {len(bags.types):,} different words in the "
            "data. Give a file for this language, in UTF-8."
        )

    return Unfitted(fit, settings={"spec": "vectors", "sha256": sha256}, is_slow=True)


@plain("word-vectors")
@dataclass(frozen=True, eq=False)
class WordLookup:
    """Each word's vector, or else that of its lower case; for a text, the mean over known words."""

    path: str
    sha256: str
    width: int

    def __call__(self, items: Sentences | Texts, rows: Ints, /) -> Encoding:
        bags = bags_of_words(items, rows)
        table = self._table(_wanted(bags))
        found = [table.get(exact, table.get(lower)) for exact, lower in map(_spellings, bags.types)]
        known = np.array([vector is not None for vector in found], bool)
        vectors = np.array([each for each in found if each is not None], np.float32)
        n_known, n_unknown = bags.counts @ known, bags.counts @ ~known
        if isinstance(items, Sentences):
            concerned = {"{count} words are not in the file, and get zeros.": n_unknown > 0}
        else:
            concerned = {
                "{count} texts have words that are not in the file, which their mean leaves out.": (
                    (n_unknown > 0) & (n_known > 0)
                ),
                "{count} texts have no word that is in the file, and get zeros.": n_known == 0,
            }
        return Encoding(
            mean_of_words(bags.counts[:, np.flatnonzero(known)], vectors.reshape(-1, self.width)),
            {message: rows[chosen].tolist() for message, chosen in concerned.items()},
        )

    def _table(self, wanted: set[bytes]) -> dict[bytes, Floats]:
        table: dict[bytes, Floats] = {}
        for word, vector in read_vectors(self._unchanged_file, wanted):
            if not np.isfinite(table.setdefault(word, vector)).all():
                raise InputError(
                    f"{self.path} has NaN or an infinity in the vector of {word.decode()!r}. "
                    "Remove that word, or train the vectors again."
                )
        return table

    @cached_property
    def _unchanged_file(self) -> Path:
        path = Path(self.path)
        if not path.is_file() or file_digest(path) != self.sha256:
            raise InputError(
                f"The word vectors that the model learnt from are no longer at {path}. Put the "
                f"file with the SHA-256 {self.sha256} there or beside the model, or fit again."
            )
        return path


def _spellings(word: str) -> tuple[bytes, bytes]:
    return word.encode("utf-8", "replace"), word.lower().encode("utf-8", "replace")


def _wanted(bags: Bags) -> set[bytes]:
    return {spelling for word in bags.types for spelling in _spellings(word)}
