"""Requests to a server of our own, on loopback, that its page would never make."""

import io
import json
import mimetypes
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pytest
from pages import workspace_for
from PIL import Image

from lindley import InputError
from lindley.web._command import served
from lindley.web._server import MAX_BODY_BYTES

ANSWER = json.dumps({"position": 0, "label": "card"})


def test_only_the_page_at_the_printed_address_gets_in(client, out):
    path, port = client.address.path, client.address.port
    assert client.address.hostname == "127.0.0.1"
    for start in ("/", "/wrong/", path[:-2] + "/", "/%C3%A9/", "//"):
        for method, name in (("GET", ""), ("GET", "static/main.js"), ("POST", "answer")):
            assert client.raw(method, start + name, ANSWER)[0] == 403
    for headers in (
        {"Host": f"example.org:{port}"},
        {"Host": f"127.0.0.1.example.org:{port}"},
        {"Host": f"localhost:{port}@example.org"},
        {"Origin": "https://example.org"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ):
        assert client.raw("POST", path + "answer", ANSWER, headers)[0] == 403
        assert client.raw("GET", path + "next", None, headers)[0] == 403
    assert not out.exists()

    ours = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert client.raw("POST", path + "answer", ANSWER, ours)[0] == 200


@pytest.fixture
def misleading_registry():
    mimetypes.add_type("text/plain", ".js")


def test_scripts_have_their_type_whatever_the_system_says(misleading_registry, client):
    with closing(HTTPConnection(client.address.netloc)) as connection:
        connection.request("GET", client.address.path + "static/main.js")
        assert connection.getresponse().headers.get_content_type() == "text/javascript"


def test_an_oversized_or_malformed_request_changes_nothing(client, out):
    path = client.address.path + "answer"
    large = (ANSWER + " " * MAX_BODY_BYTES).encode()
    assert client.raw("POST", path, large)[0] == 413
    assert client.raw("POST", path, iter([large]))[0] == 413  # chunked, with no stated length
    for body in (
        "[",
        "[" * 5000,
        "3",
        '{"position": 0}',
        '{"position": -1, "label": "a"}',
        '{"position": true, "label": "a"}',
        '{"position": 0, "label": 3}',
        '{"position": 0, "label": " "}',
        '{"position": 0, "label": "\\ud800"}',
        json.dumps({"position": 0, "label": "a" * 201}),
    ):
        assert client.raw("POST", path, body)[0] == 400, body
    assert client.raw("POST", path, '{"position": 90, "label": "a"}')[0] == 404
    assert not out.exists()


def test_no_file_is_served_but_the_pools_own_pictures(serve, tmp_path, rng):
    (folder := tmp_path / "images").mkdir()
    pixels = rng.integers(0, 256, (6, 8, 8, 3), np.uint8)
    for number, each in enumerate(pixels):
        Image.fromarray(each).save(folder / f"{number}.png")
    (secret := tmp_path / "secret.txt").write_text("private")

    with serve(folder) as client:
        shown = Image.open(io.BytesIO(client.get("picture", position=4)))
        assert np.array_equal(shown, pixels[4])
        for path in (
            "picture?position=6",
            "picture?position=-1",
            "picture?position=../secret.txt",
            "download?file=../secret.txt",
            f"download?file={secret}",
            "static/../_server.py",
            "static/%2e%2e/_server.py",
            f"static/{secret}",
        ):
            assert client.raw("GET", client.address.path + path)[0] in (400, 404), path


def test_a_port_in_use_is_named(client, pool, tmp_path):
    port = client.address.port
    with (
        pytest.raises(InputError, match=f"Port {port} cannot be used"),
        served(workspace_for(pool), tmp_path / "other.csv", port=port),
    ):
        pass
