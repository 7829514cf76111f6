import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lindley import InputError, LindleyError, LindleyWarning
from lindley.core import limits
from lindley.datasets import _download, load

RELEASE = "/UD_English-EWT/r2.6/en_ewt-ud-"


def sentence(form):
    return f"1\t{form}\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n".encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.files.get(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "stall":
            self.server.finished.wait(5)
        elif fault == "busy" or content is None:
            self.send_error(503 if fault else 404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:5] if fault == "cut" else content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {
            f"{RELEASE}{each}.conllu": sentence(each) for each in ("train", "dev", "test")
        }
        server.asked, server.faults, server.finished = [], [], threading.Event()
        monkeypatch.setenv("LINDLEY_UD_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(_download, "_PAUSES_SECONDS", (0, 0))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


def test_a_treebank_is_downloaded_once_and_listed_in_the_cache(server, cli):
    for _ in range(2):
        dataset = load("ud:en_ewt@2.6")
    assert (dataset.name, dataset.items.words) == ("English-EWT", ("train", "dev", "test"))
    assert len(server.asked) == 3
    assert "ud:en_ewt@2.6" in cli("cache", "list").out
    cli("cache", "clear")
    load("ud:en_ewt@2.6")
    assert len(server.asked) == 6


@pytest.mark.parametrize("fault", ["busy", "cut", "stall"])
def test_a_failed_download_is_tried_again(server, monkeypatch, fault):
    monkeypatch.setattr(_download, "_TIMEOUT_SECONDS", 0.5)
    server.faults = [fault]
    assert load("ud:en_ewt@2.6").items.words == ("train", "dev", "test")


def test_lasting_failure_leaves_no_partial_file_and_no_partial_treebank(server, cache_folder):
    server.faults = [None, "cut", "cut", "cut"]
    with pytest.raises(LindleyError, match=r"train\.conllu could not be downloaded"):
        load("ud:en_ewt@2.6")
    assert [file.name for file in cache_folder.glob("downloads/*/*")] == ["en_ewt-ud-test.conllu"]
    assert load("ud:en_ewt@2.6").items.words == ("train", "dev", "test")


def test_a_download_stops_at_the_limit_and_leaves_nothing(server, monkeypatch, cache_folder):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 5000)
    server.files[f"{RELEASE}test.conllu"] *= 1000
    with pytest.raises(InputError, match="the limit is 5 kB"):
        load("ud:en_ewt@2.6")
    assert not list(cache_folder.glob("downloads/*/*"))


def test_a_damaged_download_is_fetched_again(cache_folder):
    load("ud:en_ewt@2.6")
    next(cache_folder.glob("downloads/*/*train.conllu")).write_bytes(b"1\t")
    assert load("ud:en_ewt@2.6").items.words[0] == "train"


def test_any_repository_can_be_named_and_train_may_come_in_parts(server):
    splits = ("train-a", "train-b", "test")
    server.files = {
        f"/UD_Old_Toy-Ab/r2.9/qq_ab-ud-{each}.conllu": sentence(each) for each in splits
    }
    with pytest.warns(LindleyWarning, match="in parts"):
        assert load("ud:UD_Old_Toy-Ab/qq_ab@2.9").items.words == splits


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ud:en_ewt", "such as ud:en_ewt@2.6"),
        ("ud:qq_ab@2.6", "Name the repository"),
        ("ud:en_ewt@1.0", "part of that release"),
    ],
)
def test_a_wrong_name_is_explained(spec, message, cache_folder):
    with pytest.raises(InputError, match=message):
        load(spec)
    assert not list(cache_folder.glob("downloads/*/"))
