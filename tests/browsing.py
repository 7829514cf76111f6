"""A person at the labelling page, in Chromium."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect


class Person:
    """Acts no sooner than they could have read what is shown, unless told to hurry."""

    def __init__(self, page):
        self.page, self.keyboard, self.complaints, self.questions = page, page.keyboard, [], []
        self.agrees = True

    def reads(self):
        self.page.wait_for_selector("main[aria-busy=false]", state="attached")

    def press(self, *keys):
        for key in keys:
            self.reads()
            self.keyboard.press(key)
        self.reads()

    def enter(self, text, delay=0):
        self.reads()
        self.keyboard.type(text, delay=delay)
        self.press("Enter")

    def click(self, selector, again_after=None):
        """`again_after` so many milliseconds, the pointer clicks the same spot once more."""
        target = self.page.locator(selector).first
        expect(target).to_be_visible(timeout=30_000)
        self.reads()
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.click(*spot)
        if again_after is not None:
            self.page.wait_for_timeout(again_after)
            self.page.mouse.click(*spot)
        self.reads()

    def opens(self, screen):
        self.page.click(f'nav [href="#{screen}"]')
        expect(self.page.locator(f"#{screen}-screen")).to_be_visible()
        self.reads()

    def tab_to(self, selector):
        target = self.page.locator(selector).first
        expect(target).to_be_visible()
        for _ in range(100):
            if target.evaluate("node => node === document.activeElement"):
                return
            self.keyboard.press("Tab")
        pytest.fail(f"{selector} cannot be reached")

    def sees(self, selector, text=""):
        expect(self.page.locator(selector).first).to_contain_text(text, timeout=30_000)
        expect(self.page.locator(selector).first).to_be_visible(timeout=30_000)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def has_in_view(self, selector):
        expect(self.page.locator(selector)).to_be_in_viewport(ratio=1)

    def downloads(self, name):
        self.tab_to(f'[data-file="{name}"]')
        with self.page.expect_download() as download:
            self.press("Enter")
        assert download.value.suggested_filename == name
        return download.value.path()

    def answers(self, dialog):
        self.questions.append(dialog.message)
        dialog.accept() if self.agrees else dialog.dismiss()


@contextmanager
def opened(browser, client, width=1280, height=800, screen="label"):
    with browser.new_page(viewport={"width": width, "height": height}) as page:
        person = Person(page)
        for event in ("console", "pageerror"):
            page.on(event, lambda each: person.complaints.append(str(each)))
        page.on("dialog", person.answers)
        page.on("request", lambda each: person.complaints.extend(foreign(each.url, client)))
        page.goto(f"{client.address.geturl()}#{screen}")
        person.sees("#card" if screen == "label" else f"#{screen}-screen")
        person.reads()
        yield person
        # A refusal is logged as a failed request, but no script may fail.
        assert not [each for each in person.complaints if "Failed to load resource" not in each]


def foreign(url, client):
    return [] if url.startswith((client.address.geturl(), "blob:")) else [url]
