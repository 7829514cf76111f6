import numpy as np
import pytest

import lindley
from lindley.probing import are_entity_tags, pointwise_entity_f1


def f1(truth, guess):
    """A bar starts a sentence."""
    words, guessed = truth.split(), guess.split()
    classes, tags = np.unique([word.lstrip("|") for word in words + guessed], return_inverse=True)
    is_first = np.array([word.startswith("|") for word in words])
    return pointwise_entity_f1(tags[len(words) :], tags[: len(words)], classes, is_first).mean()


@pytest.mark.parametrize(
    ("truth", "guess", "expected"),
    [
        ("|O O B-M I-M I-M O |B-P I-P O", "O B-M I-M I-M I-M O B-P I-P O", 1 / 2),
        ("|B-P I-P", "B-P B-P", 0),
        ("|B-P I-P", "I-P I-P", 1),
        ("|B-P I-P B-L", "B-P I-L B-L", 2 / 5),
        ("|B-P |B-P", "I-P I-P", 1),
        ("|B-P E-P S-P", "I-P E-P I-P", 1),
        ("|B-P L-P U-P", "B-P L-P O", 2 / 3),
        ("|B O", "O O", 0),
        ("|O O", "O O", np.nan),
    ],
)
def test_an_entity_needs_its_type_and_both_ends(truth, guess, expected):
    np.testing.assert_allclose(f1(truth, guess), expected, atol=1e-12)


def test_only_span_tags_have_entities():
    assert are_entity_tags(["B-PER", "I-PER", "O"])
    assert not any(map(are_entity_tags, [["NOUN", "B-PER"], ["S", "M", "L"], []]))


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
def test_probe_reports_entities_beside_words(tmp_path, cli):
    seen, new = "Ada B-P\nKing I-P\nsaw O\nOslo B-L\n\n", "Ada B-P\nKing O\nsaw O\nOslo B-L\n\n"
    (tmp_path / "train.conll").write_text(seen * 30)
    (tmp_path / "test.conll").write_text(new * 50)
    options = ("--rep", "random:16", "--agent", "linear", "--sizes", 120, "--repeats", 1)
    data, out = (tmp_path / "train.conll", "--test", tmp_path / "test.conll"), tmp_path / "run"
    assert "entity F1" in cli("probe", *data, *options, "--out", out).out
    curves = lindley.report(out).runs[0].tables["curves"]
    assert curves.select("accuracy", "entity_f1").row(0) == pytest.approx((3 / 4, 1 / 2))
    assert "Entity F1" in (out / "table.tex").read_text()
