import gc
import json
import string

import numpy as np
import pytest

SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}


@pytest.fixture(scope="session")
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(autouse=True)
def quick_collection(transformers):
    """Freeing a model collects garbage, which would walk all of torch's objects each time."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope="session")
def letters(transformers):
    """A BERT tokenizer with a token for each character. Like many, it states no length limit."""
    characters = string.ascii_letters + string.digits + string.punctuation
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    tokens += [f"##{character}" for character in characters]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    return lambda **options: transformers.BertTokenizer(vocabulary, do_lower_case=False, **options)


@pytest.fixture
def tiny(tmp_path_factory, transformers, torch, letters):
    """Save a small random model; returns its spec, the model and its tokenizer."""

    def save(kind="bert", tokenizer=None, files=None, **settings):
        folder, tokenizer = tmp_path_factory.mktemp("model"), tokenizer or letters()
        settings = {**SMALL, "vocab_size": len(tokenizer), "initializer_range": 0.3, **settings}
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(kind, **settings)
        )
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        for name, content in (files or {}).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(content))
        return f"hf:{folder}", model.eval().requires_grad_(False), tokenizer

    return save


@pytest.fixture
def states(torch):
    """All hidden states of one unpadded sequence, `[layer, token, feature]`."""

    def run(model, tokens):
        with torch.no_grad():
            output = model(input_ids=torch.tensor([tokens]), output_hidden_states=True)
        return torch.cat([*output.hidden_states[:-1], output.last_hidden_state]).numpy()

    return run


@pytest.fixture
def images(rng):
    return rng.integers(0, 256, (3, 20, 24, 3), dtype=np.uint8)


@pytest.fixture
def vision(tmp_path, transformers, torch, images):
    """Save a small model; returns its spec, the model, and `images` as it sees them."""

    def save(kind, **settings):
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(kind, **settings)
        )
        processor = transformers.ViTImageProcessorPil(size={"height": 32, "width": 32})
        model.save_pretrained(tmp_path / kind)
        processor.save_pretrained(tmp_path / kind)
        pixels = processor(list(images), return_tensors="pt")["pixel_values"]
        return f"hf:{tmp_path / kind}", model.eval().requires_grad_(False), pixels

    return save
