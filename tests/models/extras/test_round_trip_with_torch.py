"""Networks and pretrained encoders, saved and opened in a new process."""

import shutil
import warnings

import numpy as np
import pytest
from saved_models import probabilities_elsewhere

import lindley

pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")]

MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"
DINO = "hf:facebook/dinov2-small@1+28px"
CASES = [
    *(("pixels", "raw", agent) for agent in ("dropout-mlp", "lenet", "resnet18", "paper-mlp")),
    ("texts", MINILM, "exact"),
    ("texts", MINILM, "beyond"),
    ("texts", f"{MINILM}@1+untrained", "exact"),
    ("treebank", f"{MINILM}@2", "exact"),
    ("treebank", f"{MINILM}@2", "beyond"),
    ("images", DINO, "exact"),
    ("pixels", DINO, "beyond"),
]


@pytest.fixture(scope="module")
def before_and_after(tmp_path_factory, write_data):
    pytest.importorskip("transformers")
    from lindley.agents import networks

    agents = {
        "exact": lindley.GP(),
        "beyond": lindley.GP(exact_limit=10, n_landmarks=8),
        "dropout-mlp": networks.DropoutMLP(hidden=(16, 8), steps=30),
        "lenet": networks.LeNet(steps=10, epochs=0),
        "resnet18": networks.ResNet18(steps=1, epochs=0),
        "paper-mlp": networks.PaperMLP(patience=20),
    }
    folder, before, cases = tmp_path_factory.mktemp("models"), {}, {}
    doomed = folder / "doomed"
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.simplefilter("ignore", lindley.LindleyWarning)
        patch.setenv("LINDLEY_CACHE", str(doomed / "cache"))
        for number, case in enumerate(CASES):
            (kind, rep, agent), path = case, folder / f"{number}.lindley"
            training = write_data(kind, doomed / kind, 24)
            new = write_data(kind, folder / kind, 6, seed=1)
            model = lindley.fit(training, rep=rep, agent=agents[agent], out=path, progress=False)
            before[case], cases[case] = model.predict_proba(new), (path, new)
    shutil.rmtree(doomed)
    return before, probabilities_elsewhere(cases, tmp_path_factory.mktemp("elsewhere"))


@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_a_saved_model_gives_the_probabilities_that_it_gave(before_and_after, case):
    expected, found = (each[case] for each in before_and_after)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)
    assert np.ptp(found, axis=0).max() > 1e-6


@pytest.mark.parametrize("name", ["DropoutMLP", "LeNet", "PaperMLP"])
def test_a_saved_network_predicts_as_the_trained_one(name, rng):
    torch = pytest.importorskip("torch")
    from lindley.agents import networks

    examples = lindley.Examples.of(rng.normal(size=(30, 16)), np.arange(30) % 3)
    agent = getattr(networks, name)(**{"patience" if name == "PaperMLP" else "steps": 10})
    belief, state = agent.observe(examples, rng), torch.get_rng_state()
    saved = belief.portable().log_predictive(examples.inputs)
    np.testing.assert_allclose(saved, belief.log_predictive(examples.inputs), atol=1e-5)
    assert torch.equal(state, torch.get_rng_state())


def test_a_users_own_network_works_in_memory_and_is_not_saved(tmp_path, rng):
    nn = pytest.importorskip("torch").nn
    from lindley.agents.networks import MCDropout

    agent = MCDropout(lambda n, k: nn.Sequential(nn.Dropout(0.2), nn.Linear(n, k)), steps=5)
    model = lindley.fit((inputs := rng.normal(size=(20, 3)), np.arange(20) % 2), agent=agent)
    assert model.predict_proba(inputs).shape == (20, 2)
    with pytest.raises(lindley.InputError, match="cannot be saved: its agent"):
        model.save(tmp_path / "own.lindley")


def test_the_command_and_the_method_agree_and_a_changed_model_is_named(write_data, tmp_path):
    transformers = pytest.importorskip("transformers")
    for auto in (transformers.AutoModel, transformers.AutoTokenizer):
        auto.from_pretrained(MINILM[3:]).save_pretrained(tmp_path / "encoder")
    data, path = write_data("treebank", tmp_path / "words", 12), tmp_path / "tags.lindley"
    model = lindley.fit(data, rep=f"hf:{tmp_path / 'encoder'}@1", out=path)
    assert path.stat().st_size < 10**6

    table = lindley.predict(path, data, probabilities=True)
    by_method = model.predict_proba(data)
    np.testing.assert_allclose(table.select("^p_.*$"), by_method, atol=1e-4)
    first = [list(words) for words in lindley.load(data).items.sentences[:2]]
    np.testing.assert_allclose(model.predict_proba(first), by_method[:6], atol=1e-4)

    revision = next(iter(model.provenance["representations"].values()))["revision"]
    (config := tmp_path / "encoder" / "config.json").write_text(config.read_text() + " ")
    with pytest.raises(lindley.InputError, match=revision[:7]):
        lindley.load_model(path).predict([["a", "new", "sentence"]])
