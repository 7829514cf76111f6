"""No answer is lost."""

import errno
import http.client
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import polars as pl
import pytest
from pages import Client, tickets

import lindley
from lindley import InputError
from lindley.labelling.live import _answers

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


def saved(out):
    return pl.read_csv(out, infer_schema=False).select("row", "label").rows()


def started(pool, out):
    command = [sys.executable, "-m", "lindley", "label", pool, "--out", out, "--no-browser"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    return process, Client(process.stdout.readline().split()[-1])


def test_every_confirmed_answer_survives_a_kill_once(pool, out, truth):
    process, client = started(pool, out)
    confirmed, is_under_way = [], threading.Event()

    def answer_from(first):
        with suppress(OSError, http.client.HTTPException):
            for position in range(first, len(truth), 3):
                client.answer(position, truth[position])
                confirmed.append(position)
                if len(confirmed) >= 20:
                    is_under_way.set()

    with process, ThreadPoolExecutor(3) as threads:
        threads.map(answer_from, range(3))
        is_under_way.wait(60)
        process.kill()
    assert 20 <= len(confirmed) < len(truth)

    process, client = started(pool, out)
    with process:
        try:
            rows = client.get("history")["rows"]
        finally:
            process.send_signal(signal.SIGINT)
        assert "--labels" in process.stdout.read()
    assert process.returncode == 0
    answers = {each["position"]: each["answer"] for each in rows}
    assert len(answers) == len(rows) == len(saved(out))
    assert answers.keys() >= set(confirmed)
    assert all(truth[position] == label for position, label in answers.items())


def test_a_repeated_request_counts_once_and_a_stale_tab_is_told(client, out):
    assert [client.answer(3, "card", version="", id="once") for _ in range(2)] == ["card"] * 2
    status, reply = client.send("answer", position=3, label="refund")
    assert (status, "another tab" in reply["error"]) == (409, True)
    assert saved(out) == [("3", "card")]


def test_a_second_server_on_the_file_is_refused_even_through_a_link(client, pool, out):
    client.answer(3, "card")
    (link := out.with_name("link.csv")).symlink_to(out)
    for path in (out, link):
        with pytest.raises(InputError, match="Another lindley label"):
            lindley.label(pool, out=path)


def test_a_failed_write_is_reported_and_can_be_repeated(client, out, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    client.answer(1, "refund")
    with monkeypatch.context() as patch:
        patch.setattr(_answers, "write_csv", refuse)
        status, reply = client.send("answer", position=3, label="card")
    assert (status, "Input/output" in reply["error"]) == (500, True)
    assert client.get("progress")["counts"] == [["refund", 1]]
    client.answer(3, "card")
    assert saved(out) == [("1", "refund"), ("3", "card")]


def test_an_edit_by_another_program_is_not_overwritten(client, out):
    client.answer(1, "refund")
    out.write_text(edited := out.read_text().replace(",refund\n", ",money back\n"))
    status, reply = client.send("answer", position=3, label="card")
    assert (status, "Another program" in reply["error"]) == (500, True)
    assert out.read_text() == edited


def test_notes_and_unmatched_lines_stay_when_the_pool_is_sorted(serve, pool, out):
    with serve(pool) as client:
        for position, label in ((0, "card"), (1, "refund"), (2, ""), (4, "refund")):
            client.answer(position, label)
    notes = pl.Series("notes", ["ask again", None, None, None])
    pl.read_csv(out).with_columns(notes).write_csv(out)
    tickets().drop("label").filter(pl.int_range(90) != 4).reverse().write_csv(pool)

    with serve(pool) as client:
        assert [client.session.answer_of(at) for at in (88, 87, 86)] == ["card", "refund", ""]
        client.answer(88, None)
        client.answer(87, "travel")
        client.answer(86, None)
    table = pl.read_csv(out).select("row", "label", "notes")
    assert table.rows() == [(0, None, "ask again"), (1, "travel", None), (4, "refund", None)]


def test_a_plain_file_of_labels_is_resumed_and_any_other_is_refused(serve, pool, out):
    for content in ("text\nprecious\n", "rank,row,id,score,label\n1,0,0,0.5,card\n"):
        out.write_text(content)
        with pytest.raises(InputError, match="not a plain file of labels"), serve(pool):
            pass
        assert out.read_text() == content
    with pytest.raises(InputError, match="is an input"):
        lindley.label(pool, out=pool)

    out.write_text("id;label\n7;refund\n")
    with serve(pool) as client:
        client.answer(3, "card")
    labels = lindley.Session(pool, out, progress=False).labels
    assert labels.select("row", "label").rows() == [(3, "card"), (7, "refund")]


def test_awkward_labels_come_back_as_typed_and_stay_text_in_a_spreadsheet(serve, pool, out):
    names = ["=1+1", "<b>x</b>", 'a,"b"', "NA", "שלום", "007", "-x"]
    with serve(pool) as client:
        assert [client.answer(at, name) for at, name in enumerate(names)] == names
    assert ",'=1+1\n" in out.read_text(encoding="utf-8")
    with serve(pool) as client:
        assert list(map(client.session.answer_of, range(len(names)))) == names
    assert lindley.Session(pool, out, progress=False).labels["label"].to_list() == names
