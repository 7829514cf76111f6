"""The page in Chromium, by keyboard alone."""

from contextlib import ExitStack

import numpy as np
import polars as pl
import pytest
from browsing import opened
from pages import tickets
from PIL import Image
from playwright.sync_api import expect

from lindley.labelling.live import _answers

pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")]

N_ROWS, N_KNOWN = 60, 36
HOSTILE = "<img src=x onerror=alert(1)>"


def pool_of(kind, folder, rng):
    """The data, with the first rows labelled and row 0 wrongly so; and the true labels."""
    table = tickets(N_ROWS)
    truth = table["label"].to_list()
    known = ["refund", *truth[1:N_KNOWN], *[None] * (N_ROWS - N_KNOWN)]
    colours = np.eye(3)[np.arange(N_ROWS) % 3] + rng.normal(0, 0.05, (N_ROWS, 3))
    if kind == "texts":
        texts = pl.col("text") + f" {HOSTILE} " + "x" * 300
        return table.with_columns(texts, label=pl.Series(known)), truth
    if kind == "table":
        columns = dict(zip(("red", "green", HOSTILE), colours.T, strict=True))
        return pl.DataFrame({**columns, "label": known}), truth
    paths = [folder / f"{row}.png" for row in range(N_ROWS)]
    for path, colour in zip(paths, colours, strict=True):
        Image.new("RGB", (8, 8), tuple(int(40 + 150 * each) for each in colour)).save(path)
    return (paths, known), truth


@pytest.mark.parametrize("kind", ["images", "table"])
def test_pictures_and_cells_show_on_the_card_and_in_history(kind, browser, serve, tmp_path, rng):
    with serve(pool_of(kind, tmp_path, rng)[0]) as client, opened(browser, client) as person:
        for screen, place in (("label", "#content"), ("history", "#answers li")):
            person.opens(screen)
            if kind == "images":
                expect(person.page.locator(f"{place} img").first).to_have_js_property(
                    "naturalWidth", 8
                )
            else:
                person.sees(place, HOSTILE)


def test_every_screen(browser, serve, tmp_path, rng):
    data, truth = pool_of("texts", tmp_path, rng)
    with serve(data) as client, opened(browser, client, 360) as keys:
        session, page = client.session, keys.page
        keys.sees("#content", HOSTILE)
        first = session.upcoming()
        keys.press("1")
        keys.sees("#saved", f"Saved “{truth[first]}”")
        second = session.upcoming()
        keys.press("ArrowRight")
        assert session.answer_of(second) == ""
        keys.press("ArrowLeft")
        assert session.answer_of(second) is None
        keys.enter(HOSTILE)
        keys.sees("#counts", HOSTILE)

        keys.press("]")
        keys.sees("#answers li", HOSTILE)
        keys.tab_to("#history-filter")
        keys.press("ArrowDown", "ArrowDown")
        keys.sees("#history-note", "1 in all")
        keys.tab_to("#new-name")
        keys.enter(truth[second])
        expect(page.locator("#counts li")).to_have_count(3)
        keys.sees("#answers li", truth[second])
        keys.tab_to("#history-filter")
        keys.press("Home")
        keys.sees("#history-note", f"{N_KNOWN + 2} in all")
        for label in ("slip", truth[second]):
            keys.tab_to("#answers button")
            keys.press("Enter")
            keys.sees("#card-note", "Change this answer")
            keys.enter(label)
            keys.sees("#answers li .answer", label)
            assert session.answer_of(second) == label

        keys.press("]")
        keys.sees("#card-note", "1 of 1")
        keys.press("2")
        keys.sees("#review-note", "last suspect")
        assert session.answer_of(0) == "card"

        keys.press("]")
        assert len(pl.read_csv(keys.downloads("labels.csv"))) == N_KNOWN + 2
        assert pl.read_csv(keys.downloads("predictions.csv"))["predicted"].to_list() == truth
        assert keys.downloads("model.lindley").stat().st_size
        keys.tab_to("#max-error")
        keys.keyboard.type("30")
        keys.tab_to("#budget")
        keys.enter("2")
        keys.sees("#card-note", "Random check 1 of 2")
        for position in session.check.positions:
            keys.keyboard.type(truth[position][:3])
            keys.press("ArrowDown", "Enter")
        keys.sees("#check-finding", "failed 0 of 2")
        assert pl.read_csv(keys.downloads("certified.csv"))["label"].to_list() == truth

        keys.sees(".glance", "40")
        keys.sees("#outlook", "90%")
        assert page.locator("#curve polyline").count() == 2


def test_a_search_a_failed_write_and_a_lost_server(browser, serve, pool, monkeypatch):
    def refuse(*_, **__):
        raise OSError("The disk is full.")

    with ExitStack() as server:
        client = server.enter_context(serve(pool))
        with opened(browser, client) as keys:
            keys.press("/")
            keys.enter("ticket7x")
            keys.sees("#card-note", "1 found")
            with monkeypatch.context() as patch:
                patch.setattr(_answers, "write_csv", refuse)
                keys.enter("refund")
            keys.sees("#problem", "Not saved. The disk is full.")
            keys.press("Enter")
            keys.sees("#search-done", "Your search has ended")
            assert client.session.answer_of(7) == "refund"

            server.close()
            keys.sees("#offline", "Run the same lindley label command")


def test_a_digit_means_itself_and_the_last_answer_can_be_undone(browser, serve):
    with (
        serve(tickets(2).drop("label"), classes="5,1,2") as client,
        opened(browser, client) as keys,
    ):
        keys.press("1", "5")
        keys.sees("#label-done", "Every row has an answer")
        assert sorted(map(client.session.answer_of, (0, 1))) == ["1", "5"]
        keys.press("ArrowLeft")
        keys.sees("#saved", "Undone")
        keys.enter("10")
        assert sorted(map(client.session.answer_of, (0, 1))) == ["1", "10"]
