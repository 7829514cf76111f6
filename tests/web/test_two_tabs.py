"""Two tabs act at random on every screen, often in view of what has since changed."""

import numpy as np
import polars as pl
import pytest
from pages import Client, tickets

import lindley

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

N, N_KNOWN = 48, 24
TRUTH = tickets(N)["label"].to_list()
OWN = dict(enumerate(["refund", *TRUTH[1:N_KNOWN]]))
DATA = tickets(N).with_columns(label=pl.Series([OWN.get(row) for row in range(N)]))


class Tab(Client):
    """It knows what it was shown, and what each of its confirmed actions replaced."""

    def __init__(self, address, tab, answers, rng):
        super().__init__(address.geturl(), tab)
        self.answers, self.rng, self.replaced = answers, rng, []
        self.look()

    def look(self):
        self.check = self.get("check")
        shown = (self.get("next")["example"], self.check.get("example"))
        own = [self.card(int(self.rng.choice([*self.answers, 0, 1])))]
        self.cards, self.counts = [*own, *filter(None, shown)], self.get("progress")["counts"]

    def confirmed(self, reply, changes):
        assert reply[0] in (200, 400, 409), reply
        if reply[0] == 200:
            self.replaced.append({row: self.answers.get(row) for row in changes})
            self.apply(changes)
        return reply[0]

    def apply(self, changes):
        for row, label in changes.items():
            self.answers.pop(row, None) if label is None else self.answers.update({row: label})

    def answer_a_card(self):
        card = self.cards[self.rng.integers(len(self.cards))]
        row, is_review = card["position"], bool(self.rng.random() < 0.3)
        label = self.rng.choice([TRUTH[row], "slip", "", None], p=[0.7, 0.1, 0.1, 0.1])
        is_stale = self.card(row)["version"] != card["version"]
        reply = self.try_answer(row, label, version=card["version"], is_review=is_review)
        assert (reply[0] == 409) == is_stale
        return self.confirmed(reply, {row: label})

    def rename_a_class(self):
        (old, n_rows), new = (
            [each for each in self.counts if each[1]][-1],
            str(self.rng.choice(["other", "card"])),
        )
        rows = [row for row, label in (OWN | self.answers).items() if label == old != new]
        reply = self.rename(old, new, n_rows=n_rows, merges=True)
        return self.confirmed(reply, dict.fromkeys(rows, new)) if old != new else 200

    def draw_or_discard(self):
        check, settings = self.check["check"], {"max_error": 0.5, "budget": 4}
        if not check["is_drawn"]:
            for suspect in self.get("suspects")["suspects"]:
                row, label = suspect["position"], suspect["suggested"]
                self.confirmed(self.try_answer(row, label, is_review=True), {row: label})
        method = "DELETE" if check["is_drawn"] else "POST"
        return self.confirmed(self.send("check", method, version=check["version"], **settings), {})

    def take_back(self):
        if not self.replaced:
            return 200
        self.last = self.get("undo", tab=self.tab)["undo"]
        status, _ = self.undo()
        if status != 400:  # An undo that another tab has overtaken is dropped.
            replaced = self.replaced.pop()
            self.apply(replaced if status == 200 else {})
        return status


def test_the_file_is_the_confirmed_actions_and_the_suspects_are_the_audits(serve, out):
    rng, answers, statuses = np.random.default_rng(1), {}, set()
    actions = [Tab.answer_a_card, Tab.take_back, Tab.rename_a_class, Tab.draw_or_discard]
    for _ in range(3):
        with serve(DATA, agent="linear", rep="tfidf", classes="card,unused") as client:
            tabs = [Tab(client.address, name, answers, rng) for name in "ab"]
            for _ in range(25):
                tab = tabs[rng.integers(2)]
                statuses.add(rng.choice(actions, p=[0.6, 0.2, 0.1, 0.1])(tab))
                if rng.random() < 0.7:
                    tab.look()
                file = pl.read_csv(out, infer_schema=False) if out.exists() else pl.DataFrame()
                found = [(int(each["row"]), each["label"] or "") for each in file.to_dicts()]
                assert found == list(answers.items())
            check = client.session.check
            page = {
                each["position"]: each["chance_wrong"]
                for each in client.get("suspects")["suspects"]
            }
        audit = lindley.audit(DATA, labels=out, agent="linear", rep="tfidf", progress=False).flagged
        outside = audit.filter(~pl.col("row").is_in([] if check is None else check.positions))
        assert page == pytest.approx(dict(outside.select("row", "chance_wrong").rows()), abs=1e-3)
    assert statuses >= {200, 409}
