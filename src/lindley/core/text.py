"""Users' text, made safe to show."""

import re

# Control codes, bidirectional overrides, and lone surrogates, which UTF-8 cannot hold.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """`text` with each control character but tab and newline spelt out, as in Python."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
