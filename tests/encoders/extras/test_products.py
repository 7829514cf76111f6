"""oneDNN's products give what torch's usual ones give, on any processor that has them."""

import pytest

pytestmark = pytest.mark.extra


@pytest.fixture
def products(torch):
    from lindley.encoders.huggingface import _products

    if not hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        pytest.skip("this torch has no oneDNN")
    return _products


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("shape", [(24,), (1, 24), (5, 7, 24), (2, 3, 4, 24)])
def test_a_layer_equals_the_product_in_float64(products, torch, rng, shape, bias):
    layer = torch.nn.Linear(24, 10, bias=bias).requires_grad_(False)
    inputs = torch.from_numpy(rng.standard_normal(shape[::-1], "float32"))
    inputs = inputs.permute(*reversed(range(len(shape))))  # Not contiguous.
    expected = inputs.double() @ layer.weight.double().T + (layer.bias if bias else 0)
    products.use_onednn(layer)
    assert type(layer) is not torch.nn.Linear
    torch.testing.assert_close(layer(inputs), expected.float())


def test_a_layer_with_its_own_forward_is_left_alone(products, torch):
    class Silent(torch.nn.Linear):
        def forward(self, inputs):
            return 0 * super().forward(inputs)

    network = torch.nn.Sequential(Silent(3, 2))
    products.use_onednn(network)
    assert not network(torch.ones(4, 3)).any()


@pytest.mark.parametrize(
    ("name", "avx512", "expected"),
    [("AMD EPYC", True, True), ("AMD EPYC", False, False), ("Intel Xeon", True, False)],
)
def test_it_is_chosen_by_the_processor(products, torch, monkeypatch, name, avx512, expected):
    processor = {"cpu_name": name, "avx512_f": avx512}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: processor, raising=False)
    assert products.onednn_is_quicker() is expected
    monkeypatch.delattr(torch.cpu, "get_capabilities")
    assert not products.onednn_is_quicker()
