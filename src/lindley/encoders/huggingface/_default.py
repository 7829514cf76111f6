"""The pretrained encoder of the representation `text`."""

from collections.abc import Sequence
from contextlib import nullcontext

from lindley.encoders._words import split_words
from lindley.encoders.huggingface._checkpoint import (
    CONFIG,
    DEFAULT,
    GRAPHS,
    MODULES,
    TOKENIZER,
    TOKENIZER_CONFIG,
    without_progress_bars,
)

DEFAULT_SPEC = f"onnx:{DEFAULT.source}"

# All that loading it asks for. It lacks the last two, and that too must be known offline.
_SMALL_FILES = (CONFIG, TOKENIZER, TOKENIZER_CONFIG, MODULES, f"{GRAPHS[0]}_data")
_PATIENCE_SECONDS = 5
# This share of the letters lies in words of its vocabulary: 0.9 in English, and 0.05 in Turkish.
_LEAST_KNOWN = 1 / 3


def download_default(*, progress: bool) -> bool:
    """Whether `DEFAULT` is at hand, after one attempt to download what is lacking of it."""
    import huggingface_hub as hub

    if not any(map(DEFAULT.needs_the_hub, (GRAPHS[0], *_SMALL_FILES))):
        return True
    try:
        # Without a connection, a download would go on trying for half a minute.
        url = hub.hf_hub_url(DEFAULT.source, CONFIG, revision=DEFAULT.revision)
        hub.get_hf_file_metadata(url, timeout=_PATIENCE_SECONDS)
        with without_progress_bars():
            for name in _SMALL_FILES:
                DEFAULT.file(name)
        with nullcontext() if progress else without_progress_bars():
            return DEFAULT.file(GRAPHS[0]) is not None
    except Exception:  # noqa: BLE001 - the Hub's client passes on the errors of its HTTP library
        return False


def default_knows_language(texts: Sequence[str]) -> bool:
    """Whether `DEFAULT` has a token of its own for enough of the words in `texts`."""
    from lindley.encoders.huggingface._tokenizer import FileTokenizer

    words = [word for text in texts for word in split_words(text.lower()) if word[0].isalpha()]
    tokens = FileTokenizer(DEFAULT).convert_tokens_to_ids(words)
    known = (word for word, token in zip(words, tokens, strict=True) if token is not None)
    return sum(map(len, known)) >= _LEAST_KNOWN * sum(map(len, words))
