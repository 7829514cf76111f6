"""Small pools for the labelling page, and a client of its server."""

import http.client
import json
from urllib.parse import urlencode, urlsplit

import numpy as np
import polars as pl

import lindley
from lindley.labelling import workspace_of

TOPICS = {
    "card": "card lost stolen pin chip",
    "refund": "refund money back return charge",
    "travel": "abroad travel currency euro trip",
}


def tickets(n=90):
    """Texts with their true `label`, each with a word of its own."""
    rng, names = np.random.default_rng(0), list(TOPICS)
    labels = [names[row % 3] for row in range(n)]
    texts = [
        f"{' '.join(rng.choice(TOPICS[name].split(), 4))} ticket{row}x"
        for row, name in enumerate(labels)
    ]
    return pl.DataFrame({"text": texts, "label": labels})


def tagged_tickets(n=90):
    """The same with none, one or two of those topics each, as tags."""
    rng, sets = np.random.default_rng(0), [["card"], ["card", "refund"], ["travel"], []]
    labels = [sets[row % 4] for row in range(n)]
    words = [
        [word for tag in tags for word in rng.choice(TOPICS[tag].split(), 4, replace=False)]
        for tags in labels
    ]
    texts = [" ".join(["hello", *each, f"ticket{row}x"]) for row, each in enumerate(words)]
    return pl.DataFrame({"text": texts, "label": list(map(json.dumps, labels))})


class Client:
    def __init__(self, address, tab="a"):
        self.address, self.tab, self.last = urlsplit(address), tab, None

    def raw(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(self.address.netloc, timeout=60)
        try:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()

    def get(self, name, **query):
        status, body = self.raw("GET", f"{self.address.path}{name}?{urlencode(query)}")
        assert status == 200, body
        return body if name in ("download", "picture", "") else json.loads(body)

    def send(self, name, method="POST", **body):
        status, reply = self.raw(
            method, self.address.path + name, json.dumps({"tab": self.tab, **body})
        )
        reply = json.loads(reply)
        self.last = reply.pop("undo", self.last)
        return status, reply

    def card(self, position):
        return self.get("example", position=position)["example"]

    def try_answer(self, position, label, **more):
        """An answer in view of the row as it is now, unless a `version` is given."""
        more = more if "version" in more else more | {"version": self.card(position)["version"]}
        return self.send("answer", position=position, label=label, **more)

    def answer(self, position, label, **more):
        status, reply = self.try_answer(position, label, **more)
        assert status == 200, reply
        return reply["answer"]

    def rename(self, old, new, **more):
        n_rows = dict(self.get("progress")["counts"]).get(old, 0)
        return self.send("rename", **{"old": old, "new": new, "n_rows": n_rows} | more)

    def undo(self):
        return self.send("undo", action=self.last["id"])

    def label_next(self, truth, n):
        """Answer `n` picks, and return their positions."""
        positions = []
        for _ in range(n):
            positions.append(self.get("next")["example"]["position"])
            self.answer(positions[-1], truth[positions[-1]])
        return positions


def workspace_for(data, **settings):
    return workspace_of(lindley.Session(data, progress=False, **settings))
