"""The page in Chromium, by keyboard alone."""

from contextlib import ExitStack, contextmanager

import numpy as np
import polars as pl
import pytest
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


class Keys:
    """A person at the keyboard."""

    def __init__(self, page):
        self.page, self.keyboard = page, page.keyboard

    def press(self, *keys):
        for key in keys:
            expect(self.page.locator("#card[aria-busy=true]")).to_have_count(0)
            self.keyboard.press(key)
        expect(self.page.locator("#card[aria-busy=true]")).to_have_count(0)

    def enter(self, text):
        self.keyboard.type(text)
        self.press("Enter")

    def tab_to(self, selector):
        target = self.page.locator(selector).first
        expect(target).to_be_visible()
        for _ in range(100):
            if target.evaluate("node => node === document.activeElement"):
                return
            self.keyboard.press("Tab")
        pytest.fail(f"{selector} cannot be reached")

    def sees(self, selector, text):
        expect(self.page.locator(selector).first).to_contain_text(text, timeout=30_000)
        expect(self.page.locator(selector).first).to_be_visible()
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def downloads(self, name):
        self.tab_to(f'[data-file="{name}"]')
        with self.page.expect_download() as download:
            self.press("Enter")
        assert download.value.suggested_filename == name
        return download.value.path()


@contextmanager
def opened(browser, client, width=1280):
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        keys = Keys(page)
        keys.complaints = []
        for event in ("console", "pageerror"):
            page.on(event, lambda each: keys.complaints.append(str(each)))
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("request", lambda each: keys.complaints.extend(foreign(each.url, client)))
        page.goto(client.address.geturl())
        expect(page.locator("#typed")).to_be_focused()
        yield keys


def foreign(url, client):
    return [] if url.startswith((client.address.geturl(), "blob:")) else [url]


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("kind", ["texts", "images", "table"])
def test_every_screen(kind, width, browser, serve, tmp_path, rng):
    data, truth = pool_of(kind, tmp_path, rng)
    with serve(data) as client, opened(browser, client, width) as keys:
        session, page = client.session, keys.page
        if kind == "images":
            assert page.locator("#content img").evaluate("image => image.naturalWidth") == 8
        else:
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
            keys.enter(truth[position][:3])
        keys.sees("#check-finding", "failed 0 of 2")
        assert pl.read_csv(keys.downloads("certified.csv"))["label"].to_list() == truth

        keys.sees(".glance" if width < 800 else ".figures", "40")
        keys.sees("#outlook", "90%")
        assert page.locator("#curve polyline").count() == 2
        assert keys.complaints == []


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
            expect(keys.page.locator("#keywords")).to_have_value("")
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
        keys.enter(" 10")
        assert sorted(map(client.session.answer_of, (0, 1))) == ["1", "10"]
        assert keys.complaints == []
