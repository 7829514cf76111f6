from contextlib import contextmanager

import pytest
from pages import Client, tickets, workspace_for

from lindley.web._command import served


@pytest.fixture
def truth():
    return tickets()["label"].to_list()


@pytest.fixture
def pool(tmp_path):
    tickets().drop("label").write_csv(tmp_path / "tickets.csv")
    return tmp_path / "tickets.csv"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "labels.csv"


@pytest.fixture
def serve(out):
    """`with serve(data) as client`."""

    @contextmanager
    def start(data, **settings):
        with served(workspace_for(data, **settings), out) as (session, address):
            client = Client(address)
            client.session = session
            yield client

    return start


@pytest.fixture
def client(serve, pool):
    with serve(pool) as client:
        yield client
