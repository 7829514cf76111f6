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


def download_default(*, progress: bool) -> None:
    """Download what is lacking of `DEFAULT`. A failure may be any error of the Hub's client."""
    import huggingface_hub as hub

    if not any(map(DEFAULT.needs_the_hub, (GRAPHS[0], *_SMALL_FILES))):
        return
    # Without a connection this fails at once, where a download would go on trying.
    url = hub.hf_hub_url(DEFAULT.source, GRAPHS[0], revision=DEFAULT.revision)
    hub.get_hf_file_metadata(url, timeout=_PATIENCE_SECONDS)
    with without_progress_bars():
        for name in _SMALL_FILES:
            DEFAULT.file(name)
    with nullcontext() if progress else without_progress_bars():
        hub.hf_hub_download(DEFAULT.source, GRAPHS[0], revision=DEFAULT.revision)


def default_knows_language(texts: Sequence[str]) -> bool:
    """Whether `DEFAULT` has a token of its own for enough of the words in `texts`."""
    from lindley.encoders.huggingface._tokenizer import FileTokenizer

    words = [word for text in texts for word in split_words(text.lower()) if word[0].isalpha()]
    tokens = FileTokenizer(DEFAULT).convert_tokens_to_ids(words)
    known = (word for word, token in zip(words, tokens, strict=True) if token is not None)
    return sum(map(len, known)) >= _LEAST_KNOWN * sum(map(len, words))
