"""The built-in networks, laid out so that their draws can share work."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from lindley.agents._saved_network import Blueprint
from lindley.agents.networks._masks import Masks
from lindley.core.errors import InputError

_KERNEL = 5
_LEAST_UNPADDED_SIDE = 16
_LEVELS = 2**16


class Staged(nn.Module):
    """A stem without dropout, which all draws share, and a head."""

    def __init__(self, stem: nn.Module, head: nn.Sequential, blueprint: Blueprint) -> None:
        super().__init__()
        self.stem, self.head, self.blueprint = stem, head, blueprint

    def forward(self, inputs: Tensor) -> Tensor:
        """Logits, `[example, label]`."""
        logits: Tensor = self.head(self.stem(inputs))
        return logits

    def features(self, inputs: Tensor) -> Tensor:
        """`[example, feature]`: the hidden units that a linear model on few labels should read."""
        shared: Tensor = self.stem(inputs)
        return shared

    def drawn(self, shared: Tensor, masks: Masks) -> Tensor:
        """One draw's logits, from the output of the stem."""
        with masks:
            logits: Tensor = self.head(shared)
        return logits


def perceptron(n_features: int, n_classes: int, hidden: tuple[int, ...], rate: float) -> Staged:
    """Hidden layers of these widths, each followed by ReLU and dropout."""
    layers: list[nn.Module] = []
    for n_in, n_out in zip((n_features, *hidden), hidden, strict=False):
        layers += [nn.Linear(n_in, n_out), nn.ReLU(), nn.Dropout(rate)]
    layers.append(nn.Linear(hidden[-1], n_classes))
    blueprint = Blueprint("perceptron", n_features, n_classes, tuple(hidden))
    return Staged(nn.Sequential(*layers[:2]), nn.Sequential(*layers[2:]), blueprint)


def image_shape(n_features: int) -> tuple[int, int]:
    """The side and the number of colours of a square image with so many numbers."""
    for colours in (1, 3):
        side = math.isqrt(n_features // colours)
        if side >= 4 and colours * side**2 == n_features:
            return side, colours
    raise InputError(
        "A convolutional network needs the pixels of square images, grey or colour, from 4×4 up, "
        f"but the rows have {n_features} numbers. Use --rep raw on such images, or dropout-mlp."
    )


class LeNetModule(Staged):
    """The network of Kirsch & Gal 2021, on flat rows of `[height, width(, colour)]`.

    The paper drops channels before pooling and ReLU. A mask commutes with both, so dropping them
    afterwards is the same function, and lets the draws share the first block.
    """

    def __init__(self, n_features: int, n_classes: int, rate: float) -> None:
        side, colours = image_shape(n_features)
        padding = 0 if side >= _LEAST_UNPADDED_SIDE else _KERNEL // 2
        shrink = _KERNEL - 1 - 2 * padding
        last_side = ((side - shrink) // 2 - shrink) // 2
        first = nn.Conv2d(colours, 32, _KERNEL, padding=padding)
        second = nn.Conv2d(32, 64, _KERNEL, padding=padding)
        hidden, output = nn.Linear(64 * last_side**2, 128), nn.Linear(128, n_classes)
        super().__init__(
            nn.Sequential(AsImages(side, colours), first, nn.MaxPool2d(2), nn.ReLU()),
            nn.Sequential(
                *(nn.Dropout2d(rate), second, nn.MaxPool2d(2), nn.ReLU()),
                *(nn.Dropout2d(rate), nn.Flatten(), hidden, nn.ReLU()),
                *(nn.Dropout(rate), output),
            ),
            Blueprint("lenet", n_features, n_classes),
        )
        self._rate, self._padding = rate, padding
        self._thinned = second, hidden, output
        # Pooling on a CPU is several times faster in this layout.
        for convolution in (first, second):
            convolution.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def features(self, inputs: Tensor) -> Tensor:
        """The second block's maps. The units after them keep little but the classes seen so far."""
        maps: Tensor = self.head[:4](self.stem(inputs))
        return maps.flatten(1)

    def drawn(self, shared: Tensor, masks: Masks) -> Tensor:
        """The same logits, without computing the channels and units that the draw drops."""
        second, hidden, output = self._thinned
        assert second.bias is not None
        a, b, c = (torch.as_tensor(masks.kept([n], self._rate)) for n in (32, 64, 128))
        scale = 1 / (1 - self._rate)
        choice = scale * torch.diag(a).to(shared)
        columns = scale * hidden.weight.view(128, 64, -1) * b[:, None].to(shared)
        # A convolution cannot have no channels, so the first stays, with no weight if dropped.
        a[0] = b[0] = True
        maps = (shared.movedim(1, -1) @ choice[:, a]).movedim(-1, 1)  # faster than indexing
        kernels = second.weight[b][:, a]
        maps = functional.conv2d(maps, kernels, second.bias[b], padding=self._padding)
        maps = functional.max_pool2d(maps, 2).relu_().flatten(1)
        units = functional.linear(maps, columns[c][:, b].flatten(1), hidden.bias[c]).relu_()
        return functional.linear(units, scale * output.weight[:, c], output.bias)


class AsImages(nn.Module):
    """From flat rows to `[example, colour, height, width]`."""

    def __init__(self, side: int, colours: int) -> None:
        super().__init__()
        self._shape = side, side, colours

    def forward(self, rows: Tensor) -> Tensor:
        """The images, as a view."""
        return rows.reshape(-1, *self._shape).movedim(-1, 1)


class PaperPerceptron(nn.Sequential):
    """The probe of Pimentel & Cotterell 2021, with dropout on the input and after each ReLU."""

    def __init__(
        self, n_features: int, n_classes: int, hidden: tuple[int, ...], rate: float
    ) -> None:
        widths = (n_features, *hidden)
        layers: list[nn.Module] = [_Dropout(rate)]
        for n_in, n_out in zip(widths, hidden, strict=False):
            layers += [nn.Linear(n_in, n_out), nn.ReLU(), _Dropout(rate)]
        super().__init__(*layers, nn.Linear(widths[-1], n_classes))
        self.blueprint = Blueprint("paper-mlp", n_features, n_classes, tuple(hidden))
        self.float()


class _Dropout(nn.Dropout):
    """Four masks from each random number. On a CPU, torch's own takes longer than the layers."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p or values.device.type != "cpu":
            return super().forward(values)
        words = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        levels = words.view(torch.int16)[: values.numel()].view_as(values)
        n_dropped = min(round(self.p * _LEVELS), _LEVELS - 1)
        mask = (levels >= n_dropped - _LEVELS // 2).to(values.dtype)
        return values * mask.mul_(_LEVELS / (_LEVELS - n_dropped))
