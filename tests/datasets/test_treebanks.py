import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutations import mutations

from lindley import InputError, LindleyWarning
from lindley.agents import GP
from lindley.core.examples import UNLABELLED, Examples
from lindley.datasets import for_evaluation, load, load_pimentel2021, sentence_of, subset_writer


def word(number, form, upos="NOUN", head=0, deprel="root", feats="_", xpos="_"):
    return "\t".join(map(str, [number, form, "_", upos, xpos, feats, head, deprel, "_", "_"]))


def conllu(*sentences):
    return "".join("\n".join(lines) + "\n\n" for lines in sentences)


OWLS = [
    "# sent_id = owls",
    word(1, "Owls", "NOUN", 2, "nsubj:pass", "Case=Nom|Number=Plur", "NNS"),
    word(2, "hunt", "VERB", xpos="VB"),
    word(3, "mice", "NOUN", 2, "obj", "Case=Acc"),
]
SLEEP = [word(1, "Cafés", "NOUN", 2, "nsubj"), word(2, "sleep", "VERB")]
WOW = [word(1, "Wow", "INTJ")]
QUICKLY = [word(1, "Run", "VERB"), word(2, "quickly", "ADV", 1, "advmod")]


@pytest.fixture
def treebank(tmp_path):
    def write(**splits):
        folder = tmp_path / "UD_Toy-Test"
        folder.mkdir(exist_ok=True)
        for split, sentences in splits.items():
            path = folder / f"xx_toy-ud-{split.replace('_', '-')}.conllu"
            path.write_text(conllu(*sentences), encoding="utf-8")
        return folder

    return write


def names(dataset, examples=slice(None)):
    return [None if at == UNLABELLED else dataset.classes[at] for at in dataset.labels[examples]]


def words(dataset, examples):
    return [dataset.items.words[row] for row in dataset.item_rows[examples, 0]]


def test_ranges_and_empty_nodes_are_no_words_and_shift_no_head(treebank):
    sentence = [
        word("0.1", "ghost", head="_"),
        word("1-2", "don't", "_", "_", "_"),
        word(1, "do", "AUX", 2, "aux"),
        word("1.1", "ghost", head="_"),
        word(2, "not", "PART"),
    ]
    dataset = load(treebank(train=[SLEEP, sentence]), task="deprel")
    assert dataset.items.sentences[1] == ("do", "not")
    assert dataset.item_rows.tolist() == [[0, 1], [2, 3]]
    assert names(dataset) == ["nsubj", "aux"]


@pytest.mark.filterwarnings("ignore:.*have the form _")
@pytest.mark.parametrize("form", ["40 000", "a  b", "#1", "_", "a\u2028b", "\x85", " ", '"'])
def test_only_tabs_split_fields(treebank, form):
    dataset = load(treebank(train=[[word(1, form), word(2, "x", head=1)]]))
    assert dataset.items.words == (form, "x")


def test_many_missing_forms_get_a_warning(treebank):
    with pytest.warns(LindleyWarning, match=r"25\.0% of the words"):
        load(treebank(train=[OWLS, [word(1, "_")]]))


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        ("", lambda text: text.encode("utf-8-sig")),
        ("", lambda text: text.encode("utf-16")),
        ("", lambda text: text.replace("\n", "\r\n").encode()),
        ("", lambda text: text.rstrip().encode()),
        ("", lambda text: ("\n" + text.replace("\n\n", "\n\n \n\n")).encode()),
        (".gz", lambda text: gzip.compress(text.encode())),
        ("", lambda text: gzip.compress(text.encode())),
    ],
    ids=["bom", "utf-16", "crlf", "no final newline", "blank lines", "gzip", "misnamed gzip"],
)
def test_however_a_file_is_saved_it_has_the_same_words(treebank, tmp_path, suffix, save):
    path = tmp_path / f"saved.conllu{suffix}"
    path.write_bytes(save(conllu(OWLS, SLEEP)))
    assert load(path).digest == load(treebank(train=[OWLS, SLEEP])).digest


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("2\thunt\t_\tVERB", "4 field"),
        (word(2, "hunt").replace("\t", "  "), "1 field"),
        (word(2, "hunt", head=3), "the head is '3'"),
        (word(2, "hunt", head=-1), "the head is '-1'"),
        (word(2, "hunt", head=2), "the head is '2'"),
        (word(1, "hunt"), "the ID is '1'"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(treebank, line, problem):
    with pytest.raises(InputError, match=rf"ud-train\.conllu, line 7: {problem}"):
        load(treebank(train=[OWLS, [word(1, "Owls"), line]]))


def test_a_label_only_in_test_is_in_the_label_set_and_has_a_finite_loss(treebank, rng):
    with pytest.warns(LindleyWarning, match=r"only in the test split \('ADV'\)"):
        dataset = for_evaluation(load(treebank(train=[OWLS, SLEEP], test=[QUICKLY])), rng)
    assert dataset.classes == ("ADV", "NOUN", "VERB")
    examples = Examples(rng.normal(size=(len(dataset), 3)), dataset.labels, dataset.classes)
    belief = GP().observe(examples[dataset.train], rng)
    assert np.isfinite(belief.log_predictive(examples.inputs[dataset.test])).all()


def test_sentences_in_both_train_and_test_are_counted(treebank, rng):
    with pytest.warns(LindleyWarning, match="1 of the 2 test sentences also occur"):
        for_evaluation(load(treebank(train=[OWLS, WOW], test=[SLEEP, OWLS])), rng)


def test_parts_of_train_are_read_as_one_in_natural_order(treebank):
    dataset = load(treebank(train_10=[WOW], train_2=[SLEEP], test=[QUICKLY]))
    assert words(dataset, dataset.train) == ["Cafés", "sleep", "Wow"]


def test_a_packed_copy_and_hidden_files_add_nothing(treebank):
    folder = treebank(train=[OWLS])
    (folder / "xx_toy-ud-train.conllu.gz").write_bytes(gzip.compress(conllu(OWLS).encode()))
    (folder / "._xx_toy-ud-train.conllu").write_bytes(b"\0\5\26\7")
    assert len(load(folder)) == 3


def test_a_file_of_no_split_is_not_dropped_silently(treebank):
    with pytest.raises(InputError, match="does not say train, dev or test"):
        load(treebank(train=[OWLS], extra=[WOW]))


def test_each_task_labels_the_same_items(treebank):
    folder = treebank(train=[OWLS])
    tasks = {task: load(folder, task=task) for task in ("upos", "xpos", "deprel", "feats:Case")}
    assert {task: names(dataset) for task, dataset in tasks.items()} == {
        "upos": ["NOUN", "VERB", "NOUN"],
        "xpos": ["NNS", "VB", None],
        "deprel": ["nsubj:pass", "obj"],
        "feats:Case": ["Nom", "_", "Acc"],
    }
    assert len({dataset.items.digest for dataset in tasks.values()}) == 1
    assert tasks["deprel"].ids == ("owls#1", "owls#3")
    assert tasks["upos"].name == "Toy-Test"


@pytest.mark.parametrize(("task", "hint"), [("pos", "'.pos'"), ("feats:case", "'Case'")])
def test_an_unknown_task_gets_a_suggestion(treebank, task, hint):
    with pytest.raises(InputError, match=f"Did you mean {hint}"):
        load(treebank(train=[OWLS]), task=task)


def test_dev_is_neither_trained_nor_tested_on_and_adds_no_class(treebank):
    dataset = load(treebank(train=[OWLS], dev=[WOW], test=[SLEEP]))
    assert dataset.items.words == ("Owls", "hunt", "mice", "Wow", "Cafés", "sleep")
    assert (dataset.train.tolist(), dataset.test.tolist()) == ([0, 1, 2], [4, 5])
    assert dataset.classes == ("NOUN", "VERB")
    assert dataset.groups.tolist() == [0, 0, 0, 1, 2, 2]


def test_testing_on_dev_keeps_the_items_and_hides_the_test_split(treebank):
    folder = treebank(train=[OWLS], dev=[WOW], test=[QUICKLY])
    tuning = load(folder, test=folder / "xx_toy-ud-dev.conllu")
    assert tuning.items.digest == load(folder).items.digest
    assert words(tuning, tuning.train) == ["Owls", "hunt", "mice"]
    assert words(tuning, tuning.test) == ["Wow"]
    assert "ADV" not in tuning.classes


def test_two_files_make_a_treebank(treebank):
    folder = treebank(train=[OWLS], dev=[WOW])
    dataset = load(folder / "xx_toy-ud-train.conllu", test=folder / "xx_toy-ud-dev.conllu")
    assert words(dataset, dataset.test) == ["Wow"]


def test_without_a_train_file_dev_stands_in_but_test_never_does(treebank):
    folder = treebank(dev=[OWLS], test=[SLEEP])
    with pytest.warns(LindleyWarning, match="no train file"):
        assert load(folder).train.tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="nothing left to train on"):
        load(folder, test=folder / "xx_toy-ud-dev.conllu")


FIELDS = st.sampled_from(["1", "2", "0", "_", "1-2", "1.1", "a=b", "²", ""]) | st.text(max_size=3)
LINES = st.lists(FIELDS, min_size=9, max_size=9).map(lambda rest: "\t".join(["1", *rest]))


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
@given(
    content=st.binary() | st.lists(LINES | st.text()).map(lambda each: "\n\n".join(each).encode()),
    task=st.sampled_from(["upos", "deprel", "feats:a"]),
)
def test_any_content_gives_a_result_or_our_own_error(tmp_path_factory, content, task):
    path = tmp_path_factory.getbasetemp() / "arbitrary.conllu"
    path.write_bytes(content)
    try:
        dataset = load(path, task=task)
    except InputError:
        return
    assert 0 <= dataset.item_rows.min() <= dataset.item_rows.max() < len(dataset.items)


VALID = (
    "# sent_id = 1\n1-2\tOwls'\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tOwls\t_\tNOUN\t_\ta=b\t2\tnsubj\t_\t_\n1.1\tdo\t_\tAUX\t_\t_\t_\t_\t_\t_\n"
    "2\thunt\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n1\tWow\t_\tINTJ\t_\t_\t0\troot\t_\t_\n"
)
ODD = ["", "\t", "\n", "\n\n", "\r", "\0", "#", "-", ".", "_", "0", "3", "9" * 5000, "٢", "\x85"]


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
@settings(max_examples=300)
@given(
    content=mutations(VALID, st.sampled_from(ODD) | st.text(max_size=2)),
    reader=st.sampled_from([load, load_pimentel2021]),
    task=st.sampled_from(["upos", "deprel", "feats:a"]),
)
def test_a_damaged_treebank_gives_a_result_or_our_own_error(
    tmp_path_factory, content, reader, task
):
    path = tmp_path_factory.getbasetemp() / "damaged.conllu"
    path.write_bytes(content.encode())
    with suppress(InputError):
        dataset = reader(path, task=task)
        sentences = sentence_of(dataset.items, dataset.item_rows)
        assert (sentences == sentences[:, :1]).all()


def test_real_treebanks_have_their_known_counts_and_faults(real_data, rng):
    with pytest.warns(LindleyWarning, match=r"17\.5%"):
        assert len(load(real_data / "ud-2.6/UD_Marathi-UFAL").train) == 2997
    with pytest.warns(LindleyWarning, match="12 of the 983 test sentences"):
        for_evaluation(load(real_data / "ud-2.6/UD_Turkish-IMST"), rng)


PLUS = (
    "# global.columns = FORM ID XPOS UPOS DEPREL HEAD PARSEME:MWE\n# sent_id = a\n"
    "#owls\t1\tNNS\tNOUN\tnsubj\t2\t*\nhunt\t2\tVB\tVERB\troot\t0\t*\n\n"
)


@pytest.mark.parametrize("read", [load, load_pimentel2021])
def test_conllu_plus_gives_columns_by_name(tmp_path, read):
    (path := tmp_path / "a.conllup").write_text(PLUS * 2)
    assert names(read(path)) == ["NOUN", "VERB"] * 2
    arcs = read(path, task="deprel")
    assert (arcs.items.sentences[0], arcs.item_rows[0].tolist()) == (("#owls", "hunt"), [0, 1])
    assert arcs.ids[0] == "a#1"


def test_kept_sentences_keep_their_columns(tmp_path):
    (path := tmp_path / "a.conllup").write_text(PLUS * 2)
    subset_writer(path, load(path), tmp_path / "b.conllup")(np.array([3]))
    assert (tmp_path / "b.conllup").read_text() == PLUS


def test_conllu_plus_needs_forms_and_no_ids(tmp_path):
    (path := tmp_path / "a.conllu").write_text("# global.columns = UPOS FORM\nINTJ\tWow\nX\t!\n")
    assert load(path).items.words == ("Wow", "!")
    path.write_text("# global.columns = ID UPOS\n1\tX\n")
    with pytest.raises(InputError, match="must include FORM"):
        load(path)


def test_spaces_are_as_written_also_around_multiword_tokens(treebank):
    def tight(line):
        return line[:-1] + "Note=x|SpaceAfter=No"

    forms = ["Do", "n't", "de", "le", ",", "go", "!"]
    lines = [word(number, form, head="_") for number, form in enumerate(forms, start=1)]
    lines[5] = tight(lines[5])
    lines.insert(2, tight(word("3-4", "du", head="_")))
    lines.insert(0, word("1-2", "Don't", head="_"))
    [spaces] = load(treebank(train=[lines])).items.spaces
    written = "".join(form + " " * space for form, space in zip(forms, spaces, strict=True))
    assert written == "Don't de le, go! "
