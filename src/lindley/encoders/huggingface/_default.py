"""The pretrained encoder of the representation `text`."""

from collections.abc import Sequence

from lindley.core.errors import notify
from lindley.encoders._words import split_words
from lindley.encoders.huggingface._checkpoint import DEFAULT, DEFAULT_FILES, GRAPHS
from lindley.encoders.huggingface._file_tokenizer import FileTokenizer

DEFAULT_SPEC = f"onnx:{DEFAULT.source}"

_PATIENCE_SECONDS = 5
# The share of letters that lie in words of its vocabulary is 0.9 in English, and 0.05 in Turkish.
_LEAST_KNOWN = 1 / 3


def has_default(*, progress: bool) -> bool:
    """Whether `DEFAULT` is at hand, or could be downloaded now. If not, the user is told."""
    import huggingface_hub as hub

    try:
        if lacking := list(filter(DEFAULT.needs_the_hub, DEFAULT_FILES)):
            # Without a connection this fails at once, where a download would go on trying.
            url = hub.hf_hub_url(DEFAULT.source, GRAPHS[0], revision=DEFAULT.revision)
            hub.get_hf_file_metadata(url, timeout=_PATIENCE_SECONDS)
        for name in lacking:
            DEFAULT.file(name, progress=progress)
    except Exception as error:  # noqa: BLE001 - the errors of HTTP libraries share no base class
        notify(
            "Texts are read by tfidf alone, which learns less from few labels: the pretrained "
            f"encoder {DEFAULT.source} could not be downloaded from the Hugging Face Hub "
            f"({type(error).__name__}). Run once with a connection, or give --rep tfidf."
        )
        return False
    return True


def default_knows_language(texts: Sequence[str]) -> bool:
    """Whether `DEFAULT` has a token of its own for enough of the words in `texts`."""
    words = [word for text in texts for word in split_words(text.lower()) if word[0].isalpha()]
    tokens = FileTokenizer(DEFAULT).convert_tokens_to_ids(words)
    known = (word for word, token in zip(words, tokens, strict=True) if token is not None)
    return sum(map(len, known)) >= _LEAST_KNOWN * sum(map(len, words))
