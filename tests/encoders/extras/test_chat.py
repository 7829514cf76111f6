"""Chat templates, parts of a text, and half precision, against plain forward passes."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import lindley
from lindley import InputError, LindleyWarning
from lindley.encoders.huggingface._layers import Layers

pytestmark = pytest.mark.extra

CLOSE = {"atol": 1e-4, "rtol": 0}
TEMPLATE = (
    "[CLS]Be helpful, and be brief. Answer in the language that you are asked in.[SEP]"
    "{% for each in messages %}{% if each.role not in ['user', 'assistant'] %}"
    "{{ raise_exception('No such role') }}{% endif %}{{ each.role }}: {{ each.content | trim }}"
    "[SEP]{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
)
TEXTS = ["a", "Is it so?", "It is not.", "No"]
CHAT = [{"role": "user", "content": "Hi?"}, {"role": "assistant", "content": " a t "}]


@pytest.fixture
def chatty(tiny, letters):
    def save(kind="llama", template=TEMPLATE, **settings):
        tokenizer = letters(chat_template=template)
        return tiny(kind, tokenizer, num_key_value_heads=2, **settings)

    return save


def templated(tokenizer, text):
    turn = [{"role": "user", "content": text}]
    return tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("llama", {}), ("gpt2", {}), ("mistral", {"sliding_window": 8}), ("mamba", {})],
)
def test_a_chat_equals_a_plain_forward_pass(representations, chatty, states, kind, settings):
    spec, model, tokenizer = chatty(kind, **settings)
    expected = np.array([states(model, templated(tokenizer, text))[:, -1] for text in TEXTS])
    for each in representations(TEXTS, f"{spec}@0-1,-1+chat"):
        assert_allclose(each.inputs(np.arange(4)), expected[:, each.layer], **CLOSE)


def test_the_system_prompt_is_read_once_a_batch(encode, chatty, monkeypatch):
    spec, _, tokenizer = chatty()
    run, read = Layers._run, []

    def counted(self, inputs, **options):
        read.append(inputs["input_ids"].numel())
        return run(self, inputs, **options)

    monkeypatch.setattr(Layers, "_run", counted)
    encode(TEXTS, f"{spec}+chat")
    assert sum(read[-2:]) < sum(len(templated(tokenizer, text)) for text in TEXTS) / 2 < sum(read)


def test_the_mean_leaves_out_the_first_token(encode, chatty, states):
    spec, model, tokenizer = chatty()
    expected = states(model, templated(tokenizer, "No"))[2, 1:].mean(axis=0)
    assert_allclose(encode(TEXTS, f"{spec}@-2+chat+mean")[-1], expected, **CLOSE)


def test_the_last_turn_is_found_in_messages_of_any_form(encode, chatty, states, tmp_path):
    spec, model, tokenizer = chatty()
    last = states(model, tokenizer.apply_chat_template(CHAT)["input_ids"])[-1]
    sharegpt = [{"from": "human", "value": "Hi?"}, {"from": "gpt", "value": "a t"}]
    parts = [{**each, "content": [{"type": "text", "text": each["content"]}]} for each in CHAT]
    (tmp_path / "a.jsonl").write_text(json.dumps({"messages": CHAT}))
    frame = pl.DataFrame({"messages": [CHAT]})
    for data in ([CHAT, sharegpt, parts], [repr(CHAT)], tmp_path / "a.jsonl", frame):
        for vector in encode(data, f"{spec}+chat+turn"):
            assert_allclose(vector, last[-3:-1].mean(axis=0), **CLOSE)
    assert_allclose(encode(frame, f"{spec}+chat+turn+last")[0], last[-2], **CLOSE)
    assert_allclose(encode(frame, f"{spec}+chat")[0], last[-1], **CLOSE)
    with pytest.warns(LindleyWarning, match=r"1 of 1 texts are lists of messages.*\+chat"):
        encode(frame, spec)


def test_a_call_of_a_tool_needs_no_content(encode, chatty):
    call = {"role": "assistant", "tool_calls": [{"type": "function", "function": {"name": "f"}}]}
    chats = [json.dumps([CHAT[0], message]) for message in (call, call | {"content": None})]
    without, with_null = encode(chats, f"{chatty()[0]}+chat")
    assert_allclose(without, with_null, **CLOSE)


def test_a_long_chat_keeps_its_end(encode, chatty, states):
    spec, model, tokenizer = chatty(max_position_embeddings=32)
    with pytest.warns(LindleyWarning, match="1 of 1 texts have more than 32 tokens"):
        (vector,) = encode(["Is it so?"], f"{spec}+chat")
    assert_allclose(vector, states(model, templated(tokenizer, "Is it so?")[-32:])[-1, -1], **CLOSE)


def test_a_template_never_sees_todays_date(encode, chatty, states):
    spec, model, tokenizer = chatty(template="{{ messages[0].content }} {{ strftime_now('%Y') }}")
    tokens = tokenizer.encode("a 2024", add_special_tokens=False)
    assert_allclose(encode(["a"], f"{spec}+chat")[0], states(model, tokens)[-1, -1], **CLOSE)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (
            ['[{"role": "pilot", "content": "a"}]'],
            "+chat",
            "refuses the conversation.*No such role",
        ),
        (['[{"role": "user"}]'], "+chat", "no list of messages"),
        ([["a", "word"]], "+chat", "leave it out for words"),
        (["a"], "+turn", r"Write .*\+turn\+chat"),
        (["a"], "+float16+bfloat16", "has both"),
    ],
)
def test_what_cannot_be_read_is_named(encode, chatty, data, options, message):
    with pytest.raises(InputError, match=message):
        encode(data, chatty()[0] + options)


def test_a_model_without_a_template_is_refused(encode, tiny):
    with pytest.raises(InputError, match="has no chat template"):
        encode(["a"], tiny()[0] + "+chat")


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_differs_by_rounding(encode, chatty, precision):
    spec, *_ = chatty()
    full, half = encode(TEXTS, f"{spec}+chat"), encode(TEXTS, f"{spec}+chat+{precision}")
    assert half.dtype == np.float32
    assert 1e-5 < np.linalg.norm(half - full) / np.linalg.norm(full) < 0.1


def test_a_saved_model_keeps_every_choice(chatty, tmp_path):
    spec = chatty()[0] + "@-2+chat+turn+bfloat16"
    lindley.fit((TEXTS, list("abab")), rep=spec, names=False, out=tmp_path / "a.lindley")
    vectors = lindley.embed(TEXTS, rep=spec).arrays["x"]
    expected = lindley.fit((TEXTS, list("abab")), rep=vectors).predict_proba(vectors)
    found = lindley.load_model(tmp_path / "a.lindley").predict_proba(TEXTS)
    assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("limit", [512, 12])
def test_a_span_is_pooled_in_its_context(encode, chatty, states, limit):
    spec, model, tokenizer = chatty(max_position_embeddings=limit)
    rows = pl.DataFrame({"text": ["Ada saw Oslo at last"] * 2, "a": [0, 8], "b": [3, 12]})
    dataset, tokens = lindley.load(rows, span="a,b"), tokenizer.encode(rows["text"][0])
    if limit == 12:  # The window has ten of the text's tokens, two of them after the span.
        with pytest.warns(LindleyWarning, match="more than 12 tokens"):
            found = encode(dataset, spec)
        window = [tokens[0], *tokens[3:13], tokens[-1]]
        assert_allclose(found[1], states(model, window)[-1, 5:9].mean(axis=0), **CLOSE)
        return
    last = states(model, tokens)[-1]
    assert_allclose(
        encode(dataset, spec), [last[1:4].mean(axis=0), last[7:11].mean(axis=0)], **CLOSE
    )
    chat = states(model, templated(tokenizer, rows["text"][0]))[-1]
    after = len("atlast") + 1 + len("assistant:")
    assert_allclose(encode(dataset, f"{spec}+chat+last")[1], chat[-after - 1], **CLOSE)


def test_a_model_of_pairs_predicts_through_the_cache(chatty, tmp_path):
    rows = pl.DataFrame({"a": TEXTS, "b": TEXTS[::-1], "label": list("xxyy")})
    model = lindley.fit(rows, rep=chatty()[0], text="a,b")
    table = lindley.predict(model, rows, probabilities=True, device="cpu")
    assert_allclose(table["p_x"], model.predict_proba(rows)[:, 0], atol=1e-4)
