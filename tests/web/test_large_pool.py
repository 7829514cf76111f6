"""The page opens on a sample of a pool that is slow to encode."""

import threading
import time

import pytest

from lindley.encoders.huggingface._onnx import OnnxEncoder
from lindley.labelling.live import _suggestions


@pytest.fixture
def encoder(exported, monkeypatch):
    """Its spec, the texts that it has read, and what lets it go on in the background."""
    encode, read, may_go_on = OnnxEncoder.encode, set(), threading.Event()

    def held_up(self, items, *others):
        assert threading.current_thread() is threading.main_thread() or may_go_on.wait(60)
        read.update(text for text in items.texts if "ticket" in text)
        return encode(self, items, *others)

    monkeypatch.setattr(OnnxEncoder, "encode", held_up)
    monkeypatch.setattr(_suggestions, "_FIRST_ROWS", 20)
    return exported()[0], read, may_go_on


def test_answers_are_taken_while_the_rest_is_encoded(serve, pool, truth, encoder, out):
    spec, read, may_go_on = encoder
    with serve(pool, rep=spec) as client:
        texts = client.session.dataset.items.texts
        picked = client.label_next(truth, 12)
        other = next(row for row, text in enumerate(texts) if text not in read)
        client.answer(other, truth[other])
        assert len(read) == 20
        assert {texts[row] for row in picked} <= read
        assert len(out.read_text().splitlines()) == 1 + 13
        assert "being encoded" in client.get("progress")["basis"]
        for name in ("suspects", "download?file=predictions.csv"):
            assert b"being encoded" in client.raw("GET", client.address.path + name)[1]

        may_go_on.set()
        while client.get("progress")["is_busy"]:
            time.sleep(0.05)
        assert len(read) == len(texts)
        assert "being encoded" not in client.get("progress")["basis"]
        rest = client.label_next(truth, 12)
        assert len({*picked, other, *rest}) == 25
        assert client.get("suspects")["n_labels"] == 25
