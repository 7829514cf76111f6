import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lindley import InputError, LindleyError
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
        elif isinstance(content, int):
            self.send_error(content)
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
        monkeypatch.setattr(time, "sleep", lambda _: None)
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
    with pytest.raises(LindleyError, match=r"dev\.conllu could not be downloaded"):
        load("ud:en_ewt@2.6")
    assert [file.name for file in cache_folder.glob("downloads/*/*")] == ["en_ewt-ud-train.conllu"]
    assert load("ud:en_ewt@2.6").items.words == ("train", "dev", "test")


def test_a_download_stops_at_the_limit_and_leaves_nothing(server, monkeypatch, cache_folder):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 5000)
    server.files[f"{RELEASE}train.conllu"] *= 1000
    with pytest.raises(InputError, match="the limit is 5 kB"):
        load("ud:en_ewt@2.6")
    assert not list(cache_folder.glob("downloads/*/*"))


def test_a_damaged_download_is_fetched_again(cache_folder):
    load("ud:en_ewt@2.6")
    next(cache_folder.glob("downloads/*/*train.conllu")).write_bytes(b"1\t")
    assert load("ud:en_ewt@2.6").items.words[0] == "train"


def test_any_repository_can_be_named_and_may_have_test_data_alone(server):
    publish(server, "/UD_Old_Toy-Ab/r2.9/", "qq_ab", ["test"])
    assert load("ud:UD_Old_Toy-Ab/qq_ab@2.9").items.words == ("test",)


PARTS = ["train-ca", "train-new", "train-wt2", "train-wt10", "dev", "test"]
CZECH = "/UD_Czech-PDTC/r2.17/"


def publish(server, folder, code, splits):
    names = [f"{code}-ud-{split}.conllu" for split in splits]
    server.files = {
        folder + name: sentence(split) for name, split in zip(names, splits, strict=True)
    }
    return names


@pytest.fixture
def github(server, monkeypatch):
    """Let the server stand in for both of GitHub's hosts."""
    monkeypatch.delenv("LINDLEY_UD_URL")
    monkeypatch.setattr(_download, "_FILES", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(_download, "_LISTS", f"http://127.0.0.1:{server.server_port}/api")

    def list_files(repository, release, names):
        entries = json.dumps([{"name": name, "type": "file"} for name in ["README.md", *names]])
        server.files[f"/api/{repository}/contents?ref={release}"] = entries.encode()

    return list_files


@pytest.mark.filterwarnings("error::lindley.LindleyWarning")
def test_all_parts_that_the_host_lists_are_trained_on(server, github):
    names = publish(server, CZECH, "cs_pdtc", PARTS)
    github("UD_Czech-PDTC", "r2.17", [*names, "cs_pdt-ud-train-ft.conllu"])
    dataset = load("ud:cs_pdtc@2.17")
    assert (list(dataset.items.words), len(dataset.train)) == (PARTS, 4)
    server.asked.clear()
    load("ud:cs_pdtc@2.17")
    assert not server.asked


def test_an_early_release_names_its_files_by_language_alone(server, github):
    github(
        "UD_English-EWT", "r2.1", publish(server, "/UD_English-EWT/r2.1/", "en", ["train", "test"])
    )
    assert load("ud:en_ewt@2.1").items.words == ("train", "test")
    assert load("ud:UD_English-EWT/en@2.1").items.words == ("train", "test")


def test_without_a_list_of_the_parts_dev_is_not_taken_for_the_training_data(server, github):
    names = publish(server, CZECH, "cs_pdtc", PARTS)
    server.files["/api/UD_Czech-PDTC/contents?ref=r2.17"] = 403
    with pytest.raises(LindleyError, match="in parts"):
        load("ud:cs_pdtc@2.17")
    github("UD_Czech-PDTC", "r2.17", names)
    assert len(load("ud:cs_pdtc@2.17").train) == 4


def test_a_mirrors_index_is_its_list(server):
    names = publish(server, CZECH, "cs_pdtc", PARTS)
    server.files[CZECH] = "".join(f'<a href="{name}">{name}</a>' for name in names).encode()
    assert list(load("ud:cs_pdtc@2.17").items.words) == PARTS


def test_a_download_is_not_served_for_another_repository(server):
    for name in ("One", "Two"):
        server.files |= {
            f"/UD_{name}-A/r2.9/q_a-ud-{s}.conllu": sentence(name) for s in ("train", "test")
        }
        assert load(f"ud:UD_{name}-A/q_a@2.9").items.words == (name, name)


@pytest.mark.parametrize(("code", "name"), [("oge_x", "Old_Georgian-X"), ("gsw_x", "Alemannic-X")])
def test_a_new_or_renamed_language_is_looked_up(server, code, name):
    publish(server, f"/UD_{name}/r2.18/", code, ["train", "test"])
    server.files["/docs-automation/master/codes_and_flags.yaml"] = (
        b"Alemannic:\n  flag: CH\n  lcode: gsw\nOld Georgian:\n  flag: GE\n  lcode: 'oge'\n"
    )
    assert load(f"ud:{code}@2.18").name == name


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
