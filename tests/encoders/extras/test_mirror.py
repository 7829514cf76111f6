"""A mirror of the Hub answers for a missing file with a bare status, and none of its headers."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from lindley import InputError
from lindley.encoders.huggingface import Checkpoint

pytestmark = pytest.mark.extra

MODEL = Checkpoint("someone/model", "a" * 40, on_hub=True)
HUB_CODES = ("EntryNotFound", "RepoNotFound", "RevisionNotFound")


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        if name in HUB_CODES:
            self.send_response(404)
            self.send_header("X-Error-Code", name)
            self.end_headers()
        else:
            self.send_error(404 if name == "modules.json" else 403)


@pytest.fixture
def go_offline(monkeypatch, tmp_path):
    from huggingface_hub import constants

    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        path = "/{repo_id}/resolve/{revision}/{filename}"
        address = f"http://127.0.0.1:{server.server_port}{path}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
        yield lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        server.shutdown()


def test_a_file_that_is_not_found_is_absent_also_when_offline_later(go_offline):
    assert MODEL.file("modules.json") is None
    go_offline()
    assert MODEL.file("modules.json") is None
    with pytest.raises(InputError, match="cannot be reached"):
        MODEL.file("sentence_bert_config.json")


def test_a_refusal_is_not_taken_for_absence(go_offline):
    with pytest.raises(InputError, match="cannot be reached"):
        MODEL.file("sentence_bert_config.json")


def test_a_missing_model_or_revision_is_not_taken_for_a_missing_file(go_offline):
    assert MODEL.file("EntryNotFound") is None
    for code in HUB_CODES[1:]:
        with pytest.raises(InputError, match=code):
            MODEL.file(code)
