"""Tags on the page in Chromium, by keyboard alone."""

import json

import polars as pl
import pytest
from browsing import opened
from pages import TOPICS, tagged_tickets

pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")]


def saved(out):
    return [each and json.loads(each) for each in pl.read_csv(out, infer_schema=False)["label"]]


def listed(person, selector="li"):
    return person.page.locator(f"#options {selector} bdi").all_inner_texts()


def ticked(person):
    return listed(person, "[aria-checked=true]")


def test_tags_are_given_changed_and_renamed(browser, serve, pool, out):
    with (
        serve(pool, label_type="tags", classes=TOPICS) as client,
        opened(browser, client, 375, 650) as person,
    ):
        first, second, third = listed(person)
        person.sees("#options li", TOPICS[first])
        assert ticked(person) == []
        person.keyboard.type("1232")
        person.enter("urgent")
        person.enter(first.upper())
        assert ticked(person) == ["urgent", first, third]
        person.keyboard.press("2")  # The new tag has moved no key.
        person.has_in_view("#confirm")
        assert not out.exists()
        person.press("Enter")
        person.sees("#confirm", "no tag")
        person.press("Enter", "ArrowRight")
        person.enter(" 7up")
        person.keyboard.type("\n\n")  # The second comes before the next card could be read.
        person.reads()
        every = sorted([first, second, third, "urgent"])
        assert saved(out) == [every, [], None, ["7up"]]

        person.press("]")
        person.sees("#answers li:nth-child(2)", "skipped")
        person.sees("#answers li:nth-child(3)", "no tag")
        person.tab_to("#answers li:nth-child(4) button")
        person.press("Enter")
        assert ticked(person) == every
        person.keyboard.type("12")
        person.press("Enter")
        assert saved(out)[0] == ["travel", "urgent"]

        person.page.select_option("#history-filter", label="urgent (1)")
        person.tab_to("#new-name")
        person.enter("7up")
        person.sees("#history-filter", "7up (2)")
        assert saved(out) == [["7up", "travel"], [], None, ["7up"]]
        person.tab_to("#undo")
        person.press("ArrowLeft")
        assert saved(out) == [["travel", "urgent"], [], None, ["7up"]]


def test_review_names_a_missing_and_a_wrong_tag(browser, serve, out):
    data = tagged_tickets()
    truth = data["label"].to_list()
    slips = {1: ["refund"], 2: ["card", "travel"]}
    given = [json.dumps(slips[row]) if row in slips else each for row, each in enumerate(truth)]
    assert [json.loads(truth[row]) for row in slips] == [["card", "refund"], ["travel"]]
    data = data.with_columns(label=pl.Series(given))
    with serve(data) as client, opened(browser, client, screen="review") as person:
        for place in (1, 2):
            person.sees("#card-note", f"{place} of 2")
            row = int(person.page.inner_text("#card-name").split()[-1])
            person.sees("#options li", {1: "cardmissing?", 2: "cardwrong?"}[row])
            assert sorted(ticked(person)) == slips[row]
            person.press("1", "Enter")
        person.sees("#review-note", "last suspect")
        assert [client.session.answer_of(row) for row in slips] == [truth[row] for row in slips]
        person.sees(".figures", "micro-F1")


def test_a_double_click_ticks_once_and_a_random_row_suggests_nothing(browser, serve):
    data = tagged_tickets()
    with serve(data.drop("label"), label_type="tags") as client:
        while not client.get("next")["example"]["is_random"]:
            client.label_next(data["label"], 1)
        with opened(browser, client) as person:
            person.sees("#card-note", "Drawn at random")
            assert (listed(person), ticked(person)) == (sorted(TOPICS), [])
            person.page.dblclick("#options li", delay=60)
            assert ticked(person) == ["card"]
