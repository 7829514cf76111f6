"""The default for texts: a pretrained encoder beside `tfidf`."""

from dataclasses import replace

from lindley.core.arrays import Ints
from lindley.core.errors import notify
from lindley.core.items import Pairs, Texts
from lindley.datasets import Dataset
from lindley.encoders import TEXT, huggingface, texts_of_pairs
from lindley.execution import Runtime
from lindley.representations._beside import beside
from lindley.representations._representation import Representation

_SAMPLE = 1000


def has_default_encoder(runtime: Runtime) -> bool:
    """Whether the encoder is at hand or could be downloaded. If not, the user is told."""
    try:
        huggingface.download_default(progress=runtime.progress)
    except Exception as error:  # noqa: BLE001 - the errors of HTTP libraries share no base class
        notify(
            "Texts are read by tfidf alone, which learns less from few labels: the pretrained "
            f"encoder {huggingface.DEFAULT.source} could not be downloaded from the Hugging Face "
            f"Hub ({type(error).__name__}). Run once with a connection, or give --rep tfidf."
        )
        return False
    return True


def as_text(
    encoder: Representation, tfidf: Representation, dataset: Dataset, fit_on: Ints, name: str | None
) -> Representation:
    """Both blocks. Less is expected of `tfidf`, unless the encoder does not know the language.

    The labels would show that too, but not before the first picks.
    """
    items, rows = dataset.items, dataset.item_rows[fit_on[:: len(fit_on) // _SAMPLE + 1]].ravel()
    if isinstance(items, Pairs):
        items, positions = texts_of_pairs(items)
        rows = positions[rows].ravel()
    assert isinstance(items, Texts)
    is_known = huggingface.default_knows_language([items.texts[row] for row in rows])
    both, minor = beside(encoder, tfidf), [encoder.width, None] if is_known else [0, encoder.width]
    own = {"spec": TEXT, "model": encoder.provenance["spec"], "minor_block": minor}
    return replace(both, name=name or TEXT, provenance={**both.provenance, **own})
