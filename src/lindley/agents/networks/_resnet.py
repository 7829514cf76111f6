"""ResNet-18 (He et al. 2016), with dropout in its head."""

from itertools import pairwise

from torch import Tensor, nn

from lindley.agents._saved_network import Blueprint
from lindley.agents.networks._modules import AsImages, Staged, image_shape

_WIDTHS = (64, 64, 128, 256, 512)
_LARGEST_SMALL_SIDE = 64


def resnet18(n_features: int, n_classes: int, rate: float) -> Staged:
    """The network on flat rows. Only the head has dropout, so all draws share the convolutions."""
    side, colours = image_shape(n_features)
    # As is usual for CIFAR, small images keep their resolution in the first layer.
    if side <= _LARGEST_SMALL_SIDE:
        layers = [_normed(colours, _WIDTHS[0], 3, 1), nn.ReLU()]
    else:
        layers = [_normed(colours, _WIDTHS[0], 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, padding=1)]
    for n_in, n_out in pairwise(_WIDTHS):
        layers += [_Block(n_in, n_out), _Block(n_out, n_out)]
    width = _WIDTHS[-1]
    return Staged(
        nn.Sequential(AsImages(side, colours), *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        nn.Sequential(
            *(nn.Dropout(rate), nn.Linear(width, width), nn.ReLU()),
            *(nn.Dropout(rate), nn.Linear(width, n_classes)),
        ),
        Blueprint("resnet18", n_features, n_classes),
    )


class _Block(nn.Module):
    """Two convolutions around a shortcut. A block that widens also halves the resolution."""

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        stride = 1 if n_in == n_out else 2
        self.residual = nn.Sequential(
            _normed(n_in, n_out, 3, stride), nn.ReLU(), _normed(n_out, n_out, 3, 1)
        )
        self.shortcut = nn.Identity() if stride == 1 else _normed(n_in, n_out, 1, stride)

    def forward(self, maps: Tensor) -> Tensor:
        return nn.functional.relu(self.residual(maps) + self.shortcut(maps))


def _normed(n_in: int, n_out: int, kernel: int, stride: int) -> nn.Module:
    convolution = nn.Conv2d(n_in, n_out, kernel, stride, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(n_out))
