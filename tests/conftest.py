import json
import os
import shutil
import string
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from lindley.cli import main
from lindley.encoders import _registry

NO_DATA = "LINDLEY_DATA is not set"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))


def fail_skip_in_ci(report):
    # The real data may not be committed, so a fresh clone cannot be asked to have them.
    if (
        report.skipped
        and os.environ.get("LINDLEY_NO_SKIPS")
        and NO_DATA not in str(report.longrepr)
    ):
        report.outcome = "failed"
        report.longrepr = f"LINDLEY_NO_SKIPS is set, and this test skipped: {report.longrepr}"
    return report


def pytest_make_parametrize_id(val, argname):
    # Packed bytes hold the time, and parallel workers must agree on every test's name.
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    # `mktemp` would list the folders of all earlier tests to find the next number.
    folder = Path(tempfile.mkdtemp(prefix="cache-", dir=tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("LINDLEY_CACHE", str(folder))
    return folder


@pytest.fixture(autouse=True, scope="session")
def _texts_by_tfidf():
    """The default for texts is slow and needs a download, so the tests that want it name it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(_registry._DEFAULTS, "texts", "tfidf")
        yield


@pytest.fixture
def shared_cache(tmp_path_factory, monkeypatch):
    """One cache for the whole run and all its workers, for vectors that are slow to extract."""
    own = tmp_path_factory.getbasetemp()
    root = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    monkeypatch.setenv("LINDLEY_CACHE", str(root / "shared-cache"))


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("LINDLEY_DATA"):
        pytest.skip(NO_DATA)
    return Path(os.environ["LINDLEY_DATA"]).resolve()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def exported(tmp_path_factory):
    """Save a model whose state is a letter's vector plus their mean; gives its spec and vectors.

    With `mixes_rows`, states are divided by the batch's largest, as if quantised dynamically.
    """
    import onnx.parser
    import tokenizers

    pieces = {piece: at for at, piece in enumerate(["[UNK]", "[CLS]", *string.ascii_lowercase])}
    table = np.random.default_rng(0).normal(size=(len(pieces), 6)).astype(np.float32)

    def save(*, mixes_rows=False, output="last_hidden_state", limit=64):
        folder = tmp_path_factory.mktemp("exported")
        tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(pieces, [], unk_token="[UNK]"))
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
        tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
            "[CLS] $A", special_tokens=[("[CLS]", 1)]
        )
        tokenizer.enable_truncation(4)
        tokenizer.save(str(folder / "tokenizer.json"))
        config = {"num_hidden_layers": 1, "max_position_embeddings": limit}
        (folder / "config.json").write_text(json.dumps(config))
        model = onnx.parser.parse_model(f"""
            <ir_version: 8, opset_import: ["": 13]>
            toy (int64[B, T] input_ids) => (float[B, T, 6] {output}) {{
                own = Gather(table, input_ids)
                context = ReduceMean<axes = [1]>(own)
                states = Add(own, context)
                largest = ReduceMax(states)
                {output} = {"Div(states, largest)" if mixes_rows else "Identity(states)"}
            }}""")
        model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
        onnx.save(model, folder / "model.onnx")
        return f"onnx:{folder}", dict(zip(pieces, table, strict=True))

    return save


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `cli("cache", "list").out`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)
