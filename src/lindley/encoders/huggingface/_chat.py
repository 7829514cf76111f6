"""Texts and lists of messages, written out by a model's chat template."""

import ast
import json
import re
from contextlib import suppress
from datetime import date
from os.path import commonprefix
from typing import Any, TypeAlias

from jinja2 import TemplateError

from lindley.core.errors import InputError

_Message: TypeAlias = dict[str, Any]

_START_OF_MESSAGES = re.compile(r"""\[\s*\{.*?["'](role|from)["']\s*:""", re.DOTALL)
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}
_STAND_IN = "\ue000"
# Some templates state today's date, which would give a saved model other vectors each day.
_DATE_IN_TEMPLATE = re.compile(r"""strftime_now\((["'][^"']*["'])\)""")
_FIXED_DATE = date(2024, 7, 26)


def holds_messages(text: str) -> bool:
    """Whether a text is a list of messages: tables hold those as JSON, or as Python prints them."""
    return text.endswith("]") and _START_OF_MESSAGES.match(text) is not None


class ChatTemplate:
    """A tokenizer's own way to write a conversation. Any other text is one turn of the user."""

    def __init__(self, tokenizer: Any, model: str) -> None:
        if not tokenizer.chat_template:
            raise InputError(
                f"{model} has no chat template. Leave out +chat, or choose a model that was tuned "
                "to follow instructions."
            )
        self._tokenizer, self._model = tokenizer, model
        self._source = _DATE_IN_TEMPLATE.sub(
            lambda call: _FIXED_DATE.strftime(call[1]), tokenizer.get_chat_template()
        )

    def write(self, text: str) -> str:
        """What the model reads. Unless the assistant spoke last, it ends where an answer starts."""
        return self._render(_messages(text))

    def write_around(self, text: str, span: tuple[int, int] | None) -> tuple[str, tuple[int, int]]:
        """`write`, and where that puts the `span` of the text, or else the last message."""
        if span and holds_messages(text):
            raise InputError(
                "--span counts the characters of a text, and these are lists of messages. To read "
                "the last message, leave it out and add +turn."
            )
        *earlier, last = messages = _messages(text)
        written = self._render(messages)
        # Searching for a short message could find it among the template's own words, so we
        # render a stand-in and see where that lands.
        frame = self._render([*earlier, {**last, "content": _STAND_IN}])
        before, _, after = frame.rpartition(_STAND_IN)
        start, stop = len(commonprefix([before, written])), len(written) - len(after)  # noqa: RUF071
        if not written.endswith(after) or (span and written[start:stop] != text):
            raise InputError(
                f"The chat template of {self._model} rewrites the message {last['content'][:40]!r}"
                ", so its tokens cannot be found. Leave out +turn or --span."
            )
        return written, (start + span[0], start + span[1]) if span else (start, stop)

    def _render(self, messages: list[_Message]) -> str:
        try:
            written: str = self._tokenizer.apply_chat_template(
                messages,
                tokenize=False,
                add_generation_prompt=messages[-1]["role"] != "assistant",
                chat_template=self._source,
            )
        except (TemplateError, TypeError, ValueError) as error:
            raise InputError(
                f"The chat template of {self._model} refuses the conversation that starts with "
                f"{messages[0]['content'][:40]!r} ({error}). Correct its messages."
            ) from error
        return written


def _messages(text: str) -> list[_Message]:
    if not holds_messages(text):
        return [{"role": "user", "content": text}]
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, KeyError, RecursionError):
            return [_standard(dict(message)) for message in parse(text)]
    raise InputError(
        f"{text[:60]!r} is no list of messages that can be read. Write it as JSON, with a role "
        'and a text for each: [{"role": "user", "content": "Hello"}].'
    )


def _standard(message: _Message) -> _Message:
    """From OpenAI's form or ShareGPT's, without the empty keys that Parquet fills in."""
    if "role" not in message:
        speaker = message["from"]
        message = {"role": _SHAREGPT_ROLES.get(speaker, speaker), "content": message["value"]}
    content = (message.get("content") if "tool_calls" in message else message["content"]) or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content)
    filled = {key: value for key, value in message.items() if value is not None}
    return {**filled, "role": filled["role"], "content": content}
