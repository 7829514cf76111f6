"""At a person's speed, and with several tabs, the page saves only what the person meant."""

import polars as pl
import pytest
from browsing import opened
from pages import tickets
from playwright.sync_api import expect

import lindley

pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")]

TRUTH = tickets()["label"].to_list()


def labelled(n, wrong=()):
    """The tickets, of which the first `n` have a label."""
    labels = [TRUTH[row + 1] if row in wrong else TRUTH[row] for row in range(n)]
    return tickets().with_columns(label=pl.Series(labels + [None] * (90 - n), dtype=pl.String))


def saved(out):
    return pl.read_csv(out, infer_schema=False)["label"].to_list() if out.exists() else []


def test_what_was_typed_is_saved_and_a_completion_must_be_chosen(browser, serve, pool, out):
    with serve(pool, classes="not urgent") as client, opened(browser, client) as person:
        person.enter("urgent")
        person.keyboard.type("not")
        person.press("ArrowDown", "Enter")
        person.enter("URGENT")
    assert saved(out) == ["urgent", "not urgent", "urgent"]


def test_a_double_click_is_one_action(browser, serve, out):
    gap = 250  # A slow one: any quicker falls inside the same wait.
    with serve(labelled(45, wrong=(0, 1))) as client, opened(browser, client) as person:
        person.click("#options li", again_after=gap)
        assert len(saved(out)) == 1

        person.opens("history")
        before = out.read_bytes()
        person.click("#answers li:nth-child(5) button", again_after=gap)
        person.sees("#card-note", "Change this answer")
        assert out.read_bytes() == before

        person.opens("review")
        person.click("#options li", again_after=gap)
        assert client.session.labels.confirmed.sum() == 1
        while len(client.session.suspects()):
            person.click("#options li:nth-child(2)")

        person.opens("finish")
        before = out.read_bytes()
        person.page.fill("#max-error", "20")
        person.page.fill("#budget", "10")
        person.click("#start-check button", again_after=gap)
        person.sees("#card-note", "Random check 1 of 10")
        assert out.read_bytes() == before


def test_a_card_is_in_view_before_it_takes_a_key(browser, serve, out):
    with serve(labelled(60)) as client, opened(browser, client, 375, 600) as person:
        person.opens("history")
        person.click("#answers li:nth-child(45) button")
        person.has_in_view("#content")
        person.opens("label")
        person.has_in_view("#content")
        person.page.evaluate("scrollTo(0, 9999)")
        person.press("ArrowRight")
        assert saved(out) == []
        person.has_in_view("#content")


def test_a_key_keeps_its_meaning_and_a_name_is_one_answer(browser, serve, pool, out):
    with serve(pool, classes="1,2,3,4,5") as client, opened(browser, client) as person:
        for _ in range(2):
            person.enter("unsure")
        person.press("2")
        person.enter("10", delay=150)
        person.enter("401k", delay=150)
        person.press("2")
    assert saved(out) == ["unsure", "unsure", "2", "10", "401k", "2"]


def test_text_from_an_input_method_is_no_shortcut(browser, serve, pool, out):
    with serve(pool, classes="card,refund") as client, opened(browser, client) as person:
        devtools = person.page.context.new_cdp_session(person.page)
        for text in ("1", "1]"):
            devtools.send(
                "Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1}
            )
            person.page.wait_for_timeout(450)
        for key in ("]", "Enter", "ArrowRight"):
            event = {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
            devtools.send("Input.dispatchKeyEvent", event)
        devtools.send("Input.insertText", {"text": "返金"})
        assert saved(out) == []
        person.press("Enter")
    assert saved(out) == ["返金"]


def test_descriptions_and_a_priors_guess_show_but_no_guess_on_a_random_row(browser, serve):
    data = tickets().drop("label").with_columns(gpt=pl.Series(TRUTH))
    classes = {name: f"All about a {name}" for name in TRUTH}
    with serve(data, classes=classes, prior="gpt") as client, opened(browser, client) as person:
        truth = TRUTH[client.session.upcoming()]
        person.sees("#card-guesses", f"gpt guesses “{truth}”")
        person.sees("#options li", f"{truth}All about a {truth}")
        while not client.get("next")["example"]["is_random"]:
            client.label_next(TRUTH, 1)
        person.page.reload()
        person.sees("#card-note", "Drawn at random")
        assert "gpt" not in person.page.inner_text("#card")
        assert person.page.locator("#options bdi").all_inner_texts() == sorted(classes)


def test_a_second_tab_neither_replaces_nor_undoes_a_confirmed_answer(browser, serve, out):
    with (
        serve(labelled(45, wrong=[0])) as client,
        opened(browser, client) as first,
        opened(browser, client) as second,
    ):
        for person in (first, second):
            person.enter("card")
        second.sees("#problem", "Not saved. That row was labelled 'card' meanwhile")
        second.press("ArrowLeft")
        assert saved(out) == ["card"]
        first.press("ArrowLeft")

        for person in (first, second):
            person.opens("review")
            person.sees("#card-name", "Row 0")
        first.press("1")
        second.press("2")
        second.sees("#problem", "confirmed as 'refund' meanwhile")
        assert saved(out) == ["refund"]


def test_a_stale_finish_tab_acts_on_no_other_check(browser, serve):
    def drawn_anew(budget):
        version = client.session.check_version
        if client.session.check is not None:
            version = client.send("check", "DELETE", version=version)[1]["check"]["version"]
        assert client.send("check", max_error=0.5, budget=budget, version=version)[0] == 200
        for position in client.session.check.positions.tolist():
            client.answer(position, TRUTH[position])

    with serve(labelled(30)) as client, opened(browser, client, screen="finish") as person:
        for budget, button in enumerate(["#start-check button", "#discard-check", "#certified"], 5):
            person.sees(button)
            drawn_anew(budget)
            person.click(button)
            person.sees("#problem", "drawn or discarded meanwhile")
            person.sees("#check-finding", f"of {budget} random checks")
        person.sees("#shares", "refund")


def test_one_undo_covers_history_and_survives_a_reload(browser, serve, pool, out):
    with serve(pool) as client, opened(browser, client) as person:
        for label in ("card", "refund"):
            person.enter(label)
        person.opens("history")
        person.click("#answers button")
        person.enter("travel")
        person.sees("#history-filter", "travel (1)")
        assert "refund" not in person.page.inner_text("#history-filter")
        person.page.select_option("#history-filter", label="card (1)")
        person.sees("#history-note", "1 in all")
        for person.agrees in (False, True):
            person.page.fill("#new-name", "travel")
            person.click("#rename button")
            assert saved(out) == ["travel" if person.agrees else "card", "travel"]
        assert [each.startswith("Merge") for each in person.questions] == [True, True]
        person.sees("#history-filter", "travel (2)")

        person.page.reload()
        expect(person.page.locator("#undo")).to_be_enabled()
        for expected in (["card", "travel"], ["card", "refund"], ["card"]):
            person.click("#undo")
            assert saved(out) == expected


def test_review_and_audit_agree_after_mistaken_answers(browser, serve, out):
    data = labelled(90, wrong=range(0, 24, 4))
    with serve(data) as client, opened(browser, client, screen="review") as person:
        for _ in range(3):
            person.click("#options li")
        flagged = lindley.audit(data, labels=out, progress=False).flagged["row"]
        assert len(flagged)
        person.opens("label")
        person.opens("review")
        person.sees("#card-note", f"1 of {len(flagged)} ")
        assert set(client.session.suspects()["position"]) == set(flagged)


def test_a_review_outlasts_a_change_and_a_download(browser, serve, pool, out):
    with serve(pool) as client:
        for position, label in ((0, "refund"), (1, "refund"), (2, "travel")):
            client.answer(position, label)
        client.answer(0, "travel", is_review=True)
        with opened(browser, client, screen="history") as person:
            person.click("#answers li:nth-child(3) button")
            person.enter("card")
            person.opens("finish")
            content = person.downloads("labels.csv").read_bytes()
    out.write_bytes(content)
    assert pl.read_csv(out).select("row", "given", "label").row(0) == (0, "refund", "card")
    with serve(pool) as client:
        assert client.card(0)["is_confirmed"]


def test_certifying_asks_for_the_review_and_names_a_size_that_will_do(browser, serve, out):
    def draws(budget):
        person.page.fill("#budget", str(budget))
        person.click("#start-check button")

    with (
        serve(labelled(45, wrong=[0])) as client,
        opened(browser, client, screen="finish") as person,
    ):
        person.page.fill("#max-error", "10")
        person.page.fill("#target", "85")
        draws(20)
        person.sees("#problem", "under Review first")
        client.answer(0, "card", is_review=True)
        for budget, cause in ((5000, "would take all 45 rows"), (1, "too small")):
            draws(budget)
            person.sees("#problem", cause)
        size = person.page.inner_text("#problem").split(" rows will do")[0].split()[-1]
        person.page.reload()
        assert [person.page.input_value(each) for each in ("#max-error", "#target")] == ["10", "85"]
        draws(size)
        person.sees("#card-note", f"Random check 1 of {size}")
        person.agrees = False
        person.enter("crad")
        assert "no class “crad”" in person.questions[0]
        assert saved(out) == ["card"]


def test_a_failed_or_slow_request_shows_and_is_repeated(browser, serve, pool, out):
    with serve(pool) as client, opened(browser, client) as person:
        page, held = person.page, []
        page.route("**/next?*", lambda route: route.abort(), times=1)
        # The answer reaches the server, and its reply is lost.
        page.route("**/answer", lambda route: (route.fetch(), route.abort()), times=1)
        person.keyboard.type("card\n")
        person.sees("#working", "Trying again")
        person.reads()
        assert saved(out) == ["card"]
        expect(page.locator("#problem")).to_be_hidden()

        page.route("**/answer", lambda route: held.append(route), times=1)
        person.keyboard.type("refund\n")
        person.sees("#working", "Waiting for the server")
        held[0].continue_()
        person.sees("#saved", "refund")
        expect(page.locator("#working")).to_be_hidden()


def test_in_a_low_window_an_answer_can_be_seen_removed_and_undone(browser, serve, pool, out):
    with serve(pool, label_type="number") as client, opened(browser, client, 1366, 650) as person:
        person.enter("12.5")
        person.opens("history")
        person.click("#answers button")
        person.sees("#card-now", "12.5")
        person.click("#remove")
        assert saved(out) == []
        person.click("#undo")
        assert saved(out) == ["12.5"]
    out.unlink()
    classes = [f"class {letter}" for letter in "abcdefghijklmnop"]
    with serve(pool, classes=classes) as client, opened(browser, client, 1366, 650) as person:
        for selector in ("#undo", "#content", "#skip"):
            person.has_in_view(selector)
