import json

import numpy as np
import pytest

from lindley import InputError, load
from lindley.encoders.huggingface import Spec, parse_spec
from lindley.execution import Runtime
from lindley.representations._represent import represent_all

NUMBERS = np.arange(64.0).reshape(4, 16) ** 2
TEXTS = ["owls hunt", "mice run", "owls run", "mice hunt"]


@pytest.mark.parametrize(
    ("data", "spec", "message"),
    [
        ([["owls"]], None, "no default representation for words.*hf:"),
        ([["owls"]], "raw", "for numbers or mixed columns or images, but the data are words"),
        (NUMBERS, "tfidf", "for words or texts, but the data are numbers"),
        (NUMBERS, "edge", "Did you mean 'edges'"),
        (NUMBERS, "raw:3", "takes nothing after a colon"),
        (NUMBERS, "facebook/dinov2-small", "Did you mean hf:facebook/dinov2-small"),
        *((NUMBERS, spec, "needs a width") for spec in ("pca", "pca:0", "pca:x", "random:-1")),
        (TEXTS, "vectors:absent.vec", "names no file"),
    ],
)
def test_a_bad_spec_is_refused_at_once(representations, data, spec, message):
    with pytest.raises(InputError, match=message):
        representations(data, spec)


def test_keys_change_with_what_determines_the_vectors_and_with_nothing_else(representations):
    def key(*arguments, **options):
        return representations(*arguments, **options)[0].key

    assert key(NUMBERS, "raw") == key(NUMBERS.copy(), None, fit_on=[0], seed=5, name="other")
    keys = [
        key(NUMBERS, "raw"),
        key(NUMBERS + 1, "raw"),
        key(NUMBERS, "edges"),
        key(NUMBERS, "pca:2"),
        key(NUMBERS, "pca:3"),
        key(NUMBERS, "pca:2", fit_on=[0, 1, 2]),
        key(NUMBERS, "random"),
        key(NUMBERS, "random", seed=1),
        key(TEXTS, "tfidf"),
        key(TEXTS, "tfidf", fit_on=[0, 1]),
    ]
    assert len(set(keys)) == len(keys)


def test_nothing_is_computed_before_it_is_asked_for(representations, cache_folder):
    (representation,) = representations(TEXTS, "pca:2", fit_on=[0, 1, 2])
    assert not list(cache_folder.iterdir())
    provenance = json.loads(json.dumps(representation.provenance))
    assert provenance["fitted"][-1] == "principal axes"
    assert provenance["fitted_on"]["rows"] == 3


@pytest.mark.parametrize(
    ("data", "spec"),
    [(NUMBERS, spec) for spec in ("raw", "edges", "pca:2", "random:3", NUMBERS)]
    + [(TEXTS, spec) for spec in ("tfidf", "pca:2", "random:3")],
)
def test_any_examples_in_any_order_get_their_own_vectors(representations, data, spec):
    (representation,) = representations(data, spec)
    whole = representation.inputs(np.arange(4))
    for examples in ([3, 0, 3], [2], []):
        part = representation.inputs(np.array(examples, int))
        np.testing.assert_allclose(part, whole[examples], rtol=1e-5, atol=1e-6, strict=True)
        part[:] = 0
    np.testing.assert_array_equal(representation.inputs(np.arange(4)), whole)


def test_an_arc_joins_its_dependent_to_its_head(encode, treebank):
    words, arcs = (encode(load(treebank, task=task), "random:4") for task in ("upos", "deprel"))
    np.testing.assert_array_equal(arcs[1], np.concatenate([words[2], words[1]]))


@pytest.mark.parametrize(
    ("specs", "names"),
    [
        (None, ["raw"]),
        ([], ["raw"]),
        ("pca:2", ["pca:2"]),
        (NUMBERS, ["array"]),
        (["raw", np.sqrt, None, "raw"], ["raw", "sqrt"]),
        ((NUMBERS, -NUMBERS, 2 * NUMBERS, -NUMBERS), ["array", "array (2)", "array (3)"]),
        ({"pixels": "raw", "again": "raw", "mine": NUMBERS}, ["pixels", "again", "mine"]),
    ],
)
def test_specs_become_uniquely_named_representations(specs, names):
    found = represent_all(load(NUMBERS), specs, fit_on=np.arange(4), seed=0, runtime=Runtime())
    assert [representation.name for representation in found] == names


def test_a_model_spec_is_parsed_and_written_back():
    spec = parse_spec("hf:org/name-v1.5@8,0,4,4+first+untrained")
    assert spec == Spec("org/name-v1.5", "8,0,4,4", ("first", "untrained"))
    assert spec.choose_layers(12) == (0, 4, 8)
    assert spec.written(4) == "hf:org/name-v1.5@4+first+untrained"
    assert parse_spec("hf:m@all").choose_layers(2) == (0, 1, 2)
    assert parse_spec("hf:m+84px").choose_layers(2) == (2,)


def test_a_folder_may_have_the_signs_of_the_notation_in_its_name(tmp_path):
    folder = tmp_path / "me@work" / "bert+crf@3"
    folder.mkdir(parents=True)
    assert parse_spec(f"hf:{folder}") == Spec(str(folder), None, ())
    assert parse_spec(f"hf:{folder}@2+last") == Spec(str(folder), "2", ("last",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hf:", "names no model"),
        ("hf:m@", "names no layers"),
        ("hf:m@1-", "names no layers"),
        ("hf:m@main", "names no layers"),
        ("hf:m+first@3", "layers come before"),
        ("hf:m+frist", "Did you mean 'first'"),
        ("hf:m+mean+last", r"both \+mean and \+last"),
        ("hf:m@13", "no layer 13"),
    ],
)
def test_a_bad_model_spec_says_what_to_write(text, message):
    with pytest.raises(InputError, match=message):
        parse_spec(text).choose_layers(12)
