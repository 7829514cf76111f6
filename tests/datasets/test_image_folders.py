import pytest

from lindley import InputError, LindleyWarning
from lindley.datasets import load

pytestmark = pytest.mark.filterwarnings("error::lindley.LindleyWarning")


def folder_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return root


def labels(dataset, examples=slice(None)):
    return [[*dataset.classes, None][at] for at in dataset.labels[examples]]


def test_folders_are_classes_loose_images_are_unlabelled_and_hidden_files_are_ignored(tmp_path):
    hidden = ("cat/._a.jpg", ".cache/b.png", "__MACOSX/cat/a.jpg", "dog/Thumbs.db")
    dataset = load(
        folder_of(tmp_path, "dog/old/b.PNG", "cat/a.jpg", "x.png", "unlabeled/y.png", *hidden)
    )
    assert dataset.ids == ("cat/a.jpg", "dog/old/b.PNG", "unlabeled/y.png", "x.png")
    assert labels(dataset) == ["cat", "dog", None, None]


def test_split_folders(tmp_path):
    dataset = load(
        folder_of(tmp_path, "test/cat/a.png", "train/dog/b.png", "val/owl/c.png", "train/d.png")
    )
    assert (labels(dataset, dataset.train), labels(dataset, dataset.test)) == (
        [None, "dog"],
        ["cat"],
    )
    assert dataset.classes == ("cat", "dog")


def test_a_train_beside_a_bus_is_a_class(tmp_path):
    assert load(folder_of(tmp_path, "train/a.png", "bus/b.png")).classes == ("bus", "train")
    with pytest.raises(InputError, match="not 'bus'"):
        load(folder_of(tmp_path, "train/cat/a.png"))


def test_a_test_folder_can_be_given(tmp_path):
    folder_of(tmp_path, "a/cat/1.png", "b/dog/2.png")
    dataset = load(tmp_path / "a", test=tmp_path / "b")
    assert labels(dataset, dataset.test) == ["dog"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    folder_of(tmp_path, "elsewhere/a.png", "data/cat/b.png")
    (tmp_path / "data/dog").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/cat/up").symlink_to(tmp_path / "data")
    assert load(tmp_path / "data").ids == ("cat/b.png", "dog/a.png")


def test_other_files_are_not_skipped_silently(tmp_path):
    with pytest.raises(InputError, match="neither CoNLL-U files nor images"):
        load(folder_of(tmp_path, "cat/a.heic"))
    with pytest.warns(LindleyWarning, match=r"1 file.*a\.heic"):
        load(folder_of(tmp_path, "cat/b.png"))


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("seg_train", "seg_test"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("Training Set", "Test Set"),
        ("TrainImages", "TestImages"),
        ("train2017", "final-test"),
        ("train", "test_set"),
    ],
)
def test_a_word_of_a_folders_name_says_its_split(tmp_path, train, test):
    names = (f"{train}/sea/1.png", f"{test}/forest/2.png", "seg_pred/seg_pred/3.png")
    dataset = load(folder_of(tmp_path, *names[: 3 if train.startswith("seg") else 2]))
    assert set(labels(dataset, dataset.train)) - {None} == {"sea"}
    assert labels(dataset, dataset.test) == ["forest"]


@pytest.mark.parametrize(
    "names",
    [
        ["freight_train/1.png", "test_tube/2.png"],
        ["freight_train/old/1.png", "steam_train/old/2.png"],
        ["freight_train/old/1.png", "bus/2.png"],
    ],
)
def test_classes_may_have_such_words_too(tmp_path, names):
    classes = load(folder_of(tmp_path, *names)).classes
    assert set(classes) == {name.split("/")[0] for name in names}
