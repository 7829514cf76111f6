import gc
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import lindley
from lindley import InputError, LindleyWarning, load
from lindley.core.items import Sentences
from lindley.representations import _extraction, _shards

pytestmark = pytest.mark.extra

SENTENCES = [["a", "\xad"], ["b", "c"], ["\xad", "d"], ["e", "f"]]
LETTERS = str.maketrans("0123456789", "abcdefghij")


@pytest.fixture
def passes(monkeypatch, transformers):
    """Cut shards of two words, and record the words and layers of each pass through a model."""
    from lindley.encoders.huggingface._text import TextEncoder

    seen, original = [], TextEncoder.encode

    def encode(self, items, layers, advance):
        seen.append((" ".join(items.words), list(layers)))
        return original(self, items, layers, advance)

    monkeypatch.setitem(_shards._SHARD_ROWS, "words", 2)
    monkeypatch.setattr(TextEncoder, "encode", encode)
    return seen


def test_tasks_and_layers_share_one_pass_that_skips_the_dev_split(
    representations, tiny, treebank, passes
):
    spec, *_ = tiny()
    for task, layers in (("upos", "@0,2"), ("deprel", "@0,2"), ("xpos", "@2")):
        dataset = load(treebank, task=task)
        for each in representations(dataset, spec + layers):
            each.inputs(dataset.train)
            each.inputs(dataset.test)
    words = ["owls hunt mice", "mice chase mice", "a b", "owls chase a", "c c"]
    assert passes == [(sentence, [0, 2]) for sentence in words]
    representations(dataset, f"{spec}@all")[0].inputs(dataset.test[-1:])
    assert passes[5:] == [("c c", [1, 3])]


def test_an_interrupted_extraction_goes_on_where_it_stopped(
    encode, tiny, passes, monkeypatch, tmp_path
):
    spec, words = tiny()[0], [["a", "b"], ["c", "d"], ["e", "f"]]

    def interrupt(vectors):
        if len(passes) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(_extraction, "first_non_finite_row", interrupt)
        with pytest.raises(KeyboardInterrupt):
            encode(words, spec)
    resumed = encode(words, spec)
    assert [text for text, _ in passes] == ["a b", "c d", "c d", "e f"]
    monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path))
    assert_array_equal(resumed, encode(words, spec))


@pytest.fixture
def encoded(monkeypatch, transformers):
    """The number of rows in each pass through a model, of texts or of images."""
    from lindley.encoders.huggingface._text import TextEncoder
    from lindley.encoders.huggingface._vision import ImageEncoder

    counts = []
    for kind in (TextEncoder, ImageEncoder):

        def encode(self, items, *rest, original=kind.encode):
            counts.append(len(items))
            return original(self, items, *rest)

        monkeypatch.setattr(kind, "encode", encode)
    return counts


def test_a_text_is_encoded_once_whichever_file_or_split_it_comes_in(tiny, encoded, rng, tmp_path):
    spec, texts = tiny()[0], [" ".join(f"{n:03}".translate(LETTERS)) for n in range(75)]

    def embed(name, chosen, **options):
        (tmp_path / name).write_text("text\n" + "\n".join(chosen))
        return lindley.embed(tmp_path / name, rep=spec, progress=False, **options).arrays

    first = embed("first.csv", texts[:60] + texts[:5])["x"]
    order = rng.permutation(70)
    grown = embed("grown.csv", [texts[row] for row in order])["x"]
    tested = embed("other.csv", texts[65:], test=tmp_path / "first.csv")
    assert encoded == [60, 10, 5]
    assert_array_equal(grown[order.argsort()][:60], first[:60])
    assert_array_equal(tested["x_test"], first)
    assert_array_equal(first[60:], first[:5])


def test_an_image_is_encoded_once_wherever_its_file_lies(encode, encoded, rng, tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(4)]
    for path in paths:
        Image.fromarray(rng.integers(256, size=(8, 8, 3), dtype=np.uint8)).save(path)
    spec = "hf:facebook/dinov2-small@1+28px"
    before = encode(paths[:3], spec)
    moved = paths[0].rename(tmp_path / "moved.png")
    assert_array_equal(encode([paths[3], paths[2], moved], spec)[1:], before[[2, 0]])
    assert encoded == [3, 1]


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
def test_cached_words_are_those_of_a_fresh_pass_after_any_history(
    representations, tiny, passes, rng
):
    spec, sentences = (
        tiny()[0],
        [list(rng.choice(list("abc"), rng.integers(1, 4))) for _ in range(12)],
    )
    for layers in ("1", "1,2", "0,2", "all", "3"):
        chosen = [sentences[each] for each in rng.integers(12, size=6)]
        items = Sentences(tuple(map(tuple, chosen)))
        rows = rng.integers(len(items), size=5)
        for each in representations(chosen, f"{spec}@{layers}"):
            fresh = each.source.transform(items, rows).vectors
            np.testing.assert_allclose(each.inputs(rows), fresh, atol=1e-5)


def test_a_notice_counts_each_copy_of_a_sentence_from_another_data_set(encode, tiny):
    spec, *_ = tiny()
    with pytest.warns(LindleyWarning, match="2 of 8 words are deleted"):
        encode(SENTENCES, spec)
    with pytest.warns(LindleyWarning, match="3 of 7 words are deleted"):
        encode([["g"], *[SENTENCES[2]] * 3], spec)


def test_a_damaged_shard_is_extracted_again(encode, tiny, passes, cache_folder):
    spec, words = tiny()[0], [["a", "b"], ["c", "d"]]
    expected = encode(words, spec)
    shard = next(cache_folder.rglob("vectors.npy"))
    shard.write_bytes(shard.read_bytes()[:-4] + b"oops")
    with pytest.warns(LindleyWarning, match="damaged"):
        assert_array_equal(encode(words, spec), expected)
    assert len(passes) == 3


def test_notices_are_summed_and_repeated_without_reading_vectors(
    representations, tiny, passes, cache_folder
):
    spec, *_ = tiny()
    for _ in range(2):
        with pytest.warns(LindleyWarning) as notices:  # noqa: PT031
            for each in representations(SENTENCES, f"{spec}@all"):
                each.prepare(np.arange(7))
        assert [str(notice.message) for notice in notices] == [
            f"{spec}: 2 of 7 words are deleted by the tokenizer, and get its unknown token."
        ]
        for file in cache_folder.rglob("vectors.npy"):
            file.unlink()
    assert len(passes) == 4


def test_one_bar_covers_the_extraction_and_loading_is_quiet(representations, tiny, passes, capfd):
    spec, *_ = tiny()
    capfd.readouterr()
    for each in representations([["a", "b"], ["c", "d"]], f"{spec}@all", progress=True):
        each.inputs(np.arange(4))
    out, err = capfd.readouterr()
    assert (out, err.count("\n"), err.count("100%")) == ("", 1, 1)


def test_neither_the_model_nor_a_shard_stays_in_memory(representations, tiny, transformers):
    def count(kind):
        return sum(issubclass(type(each), kind) for each in gc.get_objects())

    spec, _model, _ = tiny()
    gc.collect()
    before = count(transformers.BertModel), count(np.memmap)
    sweep = representations([["a", "b"]], f"{spec}@all")
    sweep[0].inputs(np.arange(2))
    assert (count(transformers.BertModel), count(np.memmap)) == before


def test_a_second_run_needs_neither_torch_nor_the_network(cli, treebank, tmp_path, transformers):
    arguments = ["embed", str(treebank), "--rep", "hf:sentence-transformers/all-MiniLM-L6-v2@1"]
    assert cli(*arguments, "--out", tmp_path / "first.npz").code == 0
    script = (
        "import atexit, sys; from lindley.cli import main\n"
        "atexit.register(lambda: print({'torch', 'transformers'} & set(sys.modules))); main()"
    )
    command = [sys.executable, "-c", script, *arguments, "--out", tmp_path / "second.npz"]
    offline = {**os.environ, "HF_HUB_OFFLINE": "1"}
    second = subprocess.run(command, env=offline, capture_output=True, text=True, check=True)
    assert (second.stdout.splitlines()[-1], second.stderr) == ("set()", "")
    with np.load(tmp_path / "first.npz") as first, np.load(tmp_path / "second.npz") as again:
        assert_array_equal(first["x_train"], again["x_train"])


def test_variants_have_their_own_names_models_and_keys(representations, tiny):
    spec, *_ = tiny()
    options = ("", "+first", "+untrained")
    found = [each for o in options for each in representations([["a"]], f"{spec}@1,2{o}")]
    assert [(each.name, each.model, each.layer) for each in found] == [
        (f"{spec}@{layer}{option}", spec + option, layer) for option in options for layer in (1, 2)
    ]
    assert len({each.key for each in found}) == 6
    assert json.loads(json.dumps(found[2].provenance))["pooling"] == "first"
    (plain,), (last,) = representations([["a"]], spec), representations([["a"]], f"{spec}@3")
    assert (plain.name, plain.model, plain.layer, plain.key) == (spec, None, None, last.key)
    named = representations([["a"]], f"{spec}@0,1", name="mine")
    assert [(each.name, each.model) for each in named] == [("mine@0", "mine"), ("mine@1", "mine")]


def test_a_command_for_one_representation_refuses_a_sweep(cli, tiny, treebank, tmp_path):
    outcome = cli("fit", treebank, "--rep", f"{tiny()[0]}@all", "--out", tmp_path / "m.lindley")
    assert outcome.code == 2
    assert "names 4 layers" in outcome.err


def test_changed_weights_get_no_stale_vectors(encode, tiny):
    spec, model, _ = tiny()
    before = encode([["a"]], spec)
    model.encoder.layer[-1].output.LayerNorm.bias += 1
    model.save_pretrained(spec[3:])
    np.testing.assert_allclose(encode([["a"]], spec), before + 1, atol=1e-5)


def test_only_missing_weights_that_are_used_bring_a_warning(encode, tiny):
    spec, model, _ = tiny()

    def save_without(part):
        kept = {name: weight for name, weight in model.state_dict().items() if part not in name}
        model.save_pretrained(spec[3:], state_dict=kept)

    save_without("pooler")
    with warnings.catch_warnings(action="error", category=LindleyWarning):
        encode([["a"]], spec)
    save_without("layer.1.intermediate")
    for _ in range(2):
        with pytest.warns(LindleyWarning, match=r"lacks 2 .* encoder\.layer\.1\.intermediate"):
            encode([["a"]], spec)


def test_weights_that_give_nan_are_refused(encode, tiny):
    spec, model, _ = tiny()
    model.embeddings.LayerNorm.bias[0] = np.nan
    model.save_pretrained(spec[3:])
    with pytest.raises(InputError, match="NaN or an infinity for row 0"):
        encode([["a"]], spec)


def test_pickled_weights_are_not_loaded(encode, tiny, torch):
    spec, model, _ = tiny()
    Path(spec[3:], "model.safetensors").unlink()
    torch.save(model.state_dict(), Path(spec[3:], "pytorch_model.bin"))
    with pytest.raises(InputError, match=r"no model\.safetensors"):
        encode([["a"]], spec)


def test_a_models_own_code_is_not_run(encode, tiny, tmp_path):
    config = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    spec, *_ = tiny(files={"config.json": config})
    Path(spec[3:], "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="code of its own"):
        encode([["a"]], spec)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("pattern", "content", "message"),
    [
        ("tokenizer*", None, "has no tokenizer"),
        ("config.json", None, r"no .*config\.json"),
        ("config.json", "{", "cannot be loaded"),
        ("tokenizer.json", "{}", "cannot be loaded"),
        ("model.safetensors", "cut short", "cannot be loaded"),
    ],
)
def test_a_broken_folder_gets_a_message(encode, tiny, pattern, content, message):
    spec, *_ = tiny()
    for file in Path(spec[3:]).glob(pattern):
        file.unlink() if content is None else file.write_text(content)
    with pytest.raises(InputError, match=message):
        encode([["a"]], spec)


def test_a_tokenizer_of_another_model_gets_a_message(encode, tiny):
    spec, *_ = tiny(vocab_size=20)
    with pytest.raises(InputError, match="tokenizer"):
        encode([["z"]], spec)


def test_an_unusable_device_gets_a_message(encode, tiny):
    with pytest.raises(InputError, match="device 'gpu' cannot be used"):
        encode([["a"]], tiny()[0], device="gpu")


def test_a_model_that_cannot_be_had_gets_a_message(encode, transformers, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"not been downloaded.*connection"):
        encode([["a"]], "hf:nobody/nothing")
    with pytest.raises(InputError, match="neither a folder nor a model"):
        encode([["a"]], "hf:no such name")
