"""Files of one word a line."""

import gzip

import numpy as np
import pytest

import lindley
from lindley import InputError, LindleyWarning, load
from lindley.core.items import Sentences
from lindley.datasets import subset_writer

SENTENCES = (("Ada", "Byron", "#", "wrote"), ("#owls", '"', "1", "Oslo"))
TAGS = ["B-PER", "I-PER", "O", "O", "O", "O", "O", "B-LOC"]


def written(line="{word}\t{tag}", head="", gap="\n\n"):
    tags = iter(TAGS)
    return gap.join(
        head + "\n".join(line.format(n=n, word=w, tag=next(tags)) for n, w in enumerate(words, 1))
        for words in SENTENCES
    )


def tags_of(dataset):
    return [dataset.classes[each] for each in dataset.labels]


@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.tsv.gz", "a.iob2"])
@pytest.mark.parametrize(
    "content",
    [
        written().encode(),
        written(gap="\n\t\n\n").replace("\n", "\r\n").encode("utf-16"),
        f"-DOCSTART- -X- O\n\n{written('{word} NN  {tag} ')}".encode("utf-8-sig"),
        written("{n}\t{word}\t{tag}\t-\tanna", head="# sent_id = 1\n# text = I O\n").encode(),
        written("{tag}\t{word}").encode(),
        written("{word} _ _ {tag}", head="# id 5a1f\tdomain=en\n").encode(),
    ],
    ids=["plain", "windows", "conll2003", "numbered", "tag first", "comments"],
)
def test_the_usual_layouts_give_the_same_words(tmp_path, name, content):
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    dataset = load(tmp_path / name)
    assert (dataset.items.sentences, tags_of(dataset)) == (SENTENCES, TAGS)
    assert (dataset.task, dataset.groups.tolist()) == ("tag", [0] * 4 + [1] * 4)


def test_names_give_the_splits_and_other_files_are_left_out(tmp_path):
    for name in ("eng.train", "eng.testa", "eng.testb"):
        (tmp_path / name).write_text(written())
    (tmp_path / "README.txt").write_text("About the data\n\nThey are tagged.")
    dataset = load(tmp_path)
    assert [each[0] for each in (dataset.train, dataset.dev, dataset.test)] == [0, 8, 16]


def test_another_column_can_be_asked_for(tmp_path):
    (path := tmp_path / "a.conll").write_text(written("{word} N{n} I-NP {tag}"))
    with pytest.warns(LindleyWarning, match="2 columns of BIO tags.*tag:3"):
        assert tags_of(load(path)) == TAGS
    assert tags_of(load(path, task="tag:2"))[:2] == ["N1", "N2"]
    for task, message in (("tag:5", "has 4 columns"), ("upos", "no task 'upos'")):
        with pytest.raises(InputError, match=message):
            load(path, task=task)


def test_a_blank_tag_is_no_label_and_a_stray_field_is_an_error(tmp_path):
    (path := tmp_path / "a.conll").write_text(written().replace("\tB-LOC", "\t"))
    assert load(path).labels[-1] == -1
    (path := tmp_path / "a.tsv").write_text(written().replace("Byron", "By\tron"))
    with pytest.raises(InputError, match="line 2: 3 field"):
        load(path)


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
def test_a_table_stays_a_table(tmp_path):
    (path := tmp_path / "a.tsv").write_text("text\tlabel\n" + written())
    assert not isinstance(load(path).items, Sentences)
    path.write_text(written())
    assert not isinstance(load(path, no_header=True, label="2").items, Sentences)


def test_kept_sentences_and_new_words_have_the_same_form(tmp_path):
    (path := tmp_path / "a.conll").write_text(written())
    subset_writer(path, load(path), tmp_path / "kept.conll")(np.array([7]))
    assert load(tmp_path / "kept.conll").items.sentences == SENTENCES[1:]
    model = lindley.fit(path, rep="random:8", agent="linear")
    (new := tmp_path / "new.conll").write_text(written("{word}"))
    assert model.predict(new).tolist() == model.predict(SENTENCES).tolist()
