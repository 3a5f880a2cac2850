"""The layers of the four perceptrons."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def dense(*widths: int) -> list[nn.Module]:
    """Return dense layers with ReLU between them, and a softmax in its stable, logarithmic form."""
    layers: list[nn.Module] = [nn.Flatten()]
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return [*layers[:-1], nn.LogSoftmax(dim=1)]


# torch's convolutions are tuned for many channels. As a product with a banded matrix, a lone
# kernel trains several times as fast. Exported graphs hold a plain Conv.


class LoneKernel1d(nn.Conv1d):
    def __init__(self, size: int, block: int) -> None:
        """`block` outputs are computed from each window. It must divide the output's length."""
        super().__init__(1, 1, size)
        self.block = block

    def forward(self, input: Tensor) -> Tensor:
        if torch.compiler.is_exporting():
            return super().forward(input)
        return _banded(self, input, self.block, step=self.block).reshape(len(input), 1, -1)


class LoneKernel2d(nn.Conv2d):
    def __init__(self, size: int) -> None:
        super().__init__(1, 1, size)

    def forward(self, input: Tensor) -> Tensor:
        if torch.compiler.is_exporting():
            return super().forward(input)
        width = input.shape[-1]
        return _banded(self, input, width - self.kernel_size[1] + 1, step=width).unsqueeze(1)


def _banded(layer: nn.Conv1d | nn.Conv2d, images: Tensor, block: int, step: int) -> Tensor:
    """Return (images, windows, block) outputs, for windows `step` apart in the flattened image."""
    assert layer.bias is not None
    rows = layer.weight.reshape(-1, layer.kernel_size[-1])
    shifted = functional.pad(rows, (block - 1, block - 1)).unfold(1, rows.shape[1] + block - 1, 1)
    band = shifted.flip(1).transpose(0, 1).flatten(1)
    # With the batch innermost, overlapping windows are views and need no copy.
    windows = images.flatten(1).T.contiguous().unfold(0, band.shape[1], step).transpose(1, 2)
    return torch.baddbmm(layer.bias, band.expand(len(windows), -1, -1), windows).permute(2, 0, 1)
