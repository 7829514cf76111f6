"""A device that runs out of memory, played by a CPU."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lindley import InputError
from lindley.core.items import Numbers, Sentences
from lindley.encoders.huggingface import Settings, load_encoder, locate

pytestmark = pytest.mark.extra


@pytest.fixture(
    params=[
        "CUDA",
        "MPS backend out of memory",
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes",
        "Invalid buffer size: 21.3 GB",
    ]
)
def cramp(request, torch, monkeypatch):
    """Make linear layers fail above so many examples; returns the sizes that they refuse."""
    call, refused = torch.nn.Linear.__call__, []
    failure = torch.OutOfMemoryError if request.param == "CUDA" else RuntimeError

    def limit(n_examples):
        def cramped(self, inputs):
            if len(inputs) > n_examples:
                refused.append(len(inputs))
                raise failure(request.param)
            return call(self, inputs)

        monkeypatch.setattr(torch.nn.Linear, "__call__", cramped)
        return refused

    return limit


@pytest.fixture(params=["words", "numbers"])
def case(request, tiny, transformers, rng):
    """A model's settings, and 13 inputs that make one batch."""
    spec, *_ = tiny("bert" if request.param == "words" else "vit", image_size=16, patch_size=8)
    transformers.ViTImageProcessorPil(size={"height": 16, "width": 16}).save_pretrained(spec[3:])
    settings = Settings(locate(spec[3:]), request.param)
    if request.param == "words":
        return settings, Sentences(tuple(("a", c * (1 + (c < "c"))) for c in "abcdefghijklm"))
    return settings, Numbers(rng.integers(0, 256, (13, 16, 16, 3), dtype=np.uint8))


def vectors(encoder, items):
    return [each.vectors for each in encoder.encode(items, [0, 2, 3], lambda _: None)]


def test_the_batch_is_halved_until_it_fits_and_stays_so(case, cramp):
    settings, items = case
    encoder = load_encoder(settings)
    expected, refused = vectors(encoder, items), cramp(4)
    for _ in range(2):
        assert_allclose(vectors(encoder, items), expected, atol=2e-5)
    assert refused == [13, 6]


def test_one_input_that_does_not_fit_gets_a_message(case, cramp):
    settings, items = case
    encoder = load_encoder(settings)
    cramp(0)
    with pytest.raises(InputError, match=r"out of memory even on a single input.*--device cpu"):
        vectors(encoder, items)


def test_a_model_that_does_not_fit_gets_a_message(case, cramp):
    cramp(0)
    with pytest.raises(InputError, match="does not fit in the device's memory"):
        load_encoder(case[0])


def test_another_failure_is_not_taken_for_a_lack_of_memory(case, torch, monkeypatch):
    encoder = load_encoder(case[0])
    monkeypatch.setattr(torch.nn.Linear, "__call__", lambda *_: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="inconsistent tensor size"):
        vectors(encoder, case[1])


def test_the_width_is_known_before_any_extraction(case):
    assert load_encoder(case[0]).facts["width"] == 16
