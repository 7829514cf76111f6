"""The quicker of torch's two libraries for the matrix products of a network on the CPU."""

import torch
from torch import nn


class _OneDnnLinear(nn.Linear):
    """The same layer in the same precision, by the operator that `torch.compile` would choose."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            input, self.weight, self.bias, "none", [], ""
        )
        return result


def onednn_is_quicker() -> bool:
    """It is on AMD processors with AVX-512, where torch's usual MKL runs a third slower."""
    if not hasattr(torch.cpu, "get_capabilities"):  # Older versions cannot tell.
        return False
    processor = torch.cpu.get_capabilities()
    return (
        "AMD" in processor.get("cpu_name", "")
        and processor.get("avx512_f", False)
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )


def use_onednn(network: nn.Module) -> None:
    """Switch the plain linear layers over. They can then no longer be trained."""
    for module in network.modules():
        if type(module) is nn.Linear:
            module.__class__ = _OneDnnLinear
