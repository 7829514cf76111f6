"""fastText's binary models, whose words are built from subwords.

gensim's loader holds the whole model in memory, 7 GB for the published ones, and tells the format
by the file's name. So we use gensim only to hash the subwords, and read just their rows.
"""

import io
import struct

import numpy as np

from lindley.core.arrays import Floats
from lindley.core.errors import require_extra

MAGIC = struct.pack("<i", 793712314)

# After the magic number and the version: the width, and after seven settings of training, the
# number of subword rows and the shortest and longest subword.
_SETTINGS = struct.Struct("<8xi28x3i12x")
_DICTIONARY = struct.Struct("<2i12xq")
_COUNT_AND_TYPE = struct.Struct("<9x")
_MATRIX = struct.Struct("<?2q")


def read_fasttext(file: io.BufferedIOBase, wanted: set[bytes]) -> dict[bytes, Floats]:
    """The mean of each word's own row, if it has one, and the rows of its subwords."""
    require_extra("vectors", "Reading a fastText .bin file", "gensim")
    from gensim.models.fasttext import ft_ngram_hashes

    width, n_buckets, shortest, longest = _SETTINGS.unpack(_exactly(file, _SETTINGS.size))
    n_entries, n_words, n_pruned = _DICTIONARY.unpack(_exactly(file, _DICTIONARY.size))
    rows: dict[bytes, list[int]] = {word: [] for word in wanted}
    for row in range(n_entries):
        word = b"".join(iter(lambda: _exactly(file, 1), b"\0"))
        _exactly(file, _COUNT_AND_TYPE.size)
        if word in wanted and row < n_words:  # The later entries are a classifier's labels.
            rows[word].append(row)
    is_quantised, *shape = _MATRIX.unpack(_exactly(file, _MATRIX.size))
    if n_pruned >= 0 or is_quantised:
        raise ValueError("it is a quantised fastText model")
    if shape != [n_words + n_buckets, width] or width < 1:
        raise ValueError("its matrix does not have the size that its header says")
    if n_buckets:
        for word, own in rows.items():
            hashes = ft_ngram_hashes(word.decode(), shortest, longest, n_buckets)
            own.extend(n_words + bucket for bucket in hashes)

    start, found = file.tell(), {}
    # A gzipped file can only skip ahead, so we sort. Reading the last row detects a truncated file.
    for row in sorted({shape[0] - 1}.union(*rows.values())):
        file.seek(start + 4 * width * row)
        found[row] = np.frombuffer(_exactly(file, 4 * width), "<f4")
    return {word: np.mean([found[row] for row in own], axis=0) for word, own in rows.items() if own}


def _exactly(file: io.BufferedIOBase, size: int) -> bytes:
    if len(content := file.read(size)) < size:
        raise EOFError("it ends too early")
    return content
