"""Tells how an image was closed, by closing it again with shapes that it learns.

A second closing with the same disk adds nothing, so the evidence may be one pixel anywhere in the
image. Pooling blurs that away; this network counts such pixels at full resolution.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from inkdigit_engine.model_file import Input
from inkdigit_training.fitting import Schedule
from inkdigit_training.networks._layers import convolution

INPUT = Input("binary")
SCHEDULE = Schedule(3, 64, 0.02, "adam", weight_decay=0, smoothing=0)

# How far each shape may reach from its centre. Some settle on nothing of use, hence the spares;
# and without the short ones, all grow past the smallest disk.
_REACHES = (1, 1, 2, 2, 3, 3, 3, 3)
# Each starts as an even square, at this logit: the larger, the fainter, or it would fit nowhere.
_STARTS = (0, -1, -2, -2.7, -3.2, -3.5, -3.8, -4.1)
_FULL_WEIGHT = 8.0
# Lets the shapes move faster than the other weights, at one learning rate.
_GAIN = 8.0


class Closings(nn.Module):
    """From tiles to the ink that a soft closing with each shape would add."""

    def __init__(self) -> None:
        super().__init__()
        offsets = torch.arange(-max(_REACHES), max(_REACHES) + 1).abs()
        far, near = offsets[:, None].maximum(offsets), offsets[:, None].minimum(offsets)
        self.places: Tensor
        self.windows: Tensor
        # Pixels that a turn or a mirror swaps share a weight, which keeps each shape centred.
        self.register_buffer("places", far * (far + 1) // 2 + near, persistent=False)
        reaches = torch.tensor(_REACHES).view(-1, 1, 1)
        self.register_buffer("windows", (far <= reaches).float(), persistent=False)
        noise = 0.3 * torch.randn(len(reaches), int(self.places.max()) + 1)
        self.weights = nn.Parameter((torch.tensor(_STARTS)[:, None] + noise) / _GAIN)

    def shapes(self) -> Tensor:
        """Return how far each pixel belongs to each shape, from 0 to 1."""
        return (_GAIN * self.weights).sigmoid()[:, self.places] * self.windows

    def forward(self, tiles: Tensor) -> Tensor:
        kernels = -_FULL_WEIGHT * self.shapes()[:, None]
        # Paper becomes ink unless the shape fits on bare paper somewhere that covers it.
        fits = _exp(functional.conv2d(tiles, kernels, padding=2 * max(_REACHES)))
        return _exp(functional.conv2d(fits, kernels, groups=len(kernels))) * (1 - tiles)


def _exp(values: Tensor) -> Tensor:
    # Smaller results would be denormal, which is slow on many CPUs.
    return functional.threshold(values, -30, -30).exp()


class ClosingNetwork(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        shapes = len(_REACHES)
        self.closings = Closings()
        # Whether an image could have been closed is in the counts. Whether it was, or was written
        # that way, shows only in its outline, and decides the confidence.
        self.outline = nn.Sequential(
            *convolution(1, 16, size=5, stride=2),
            *convolution(16, 16, stride=2),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
        )
        self.head = nn.Sequential(
            nn.BatchNorm1d(16 + 2 * shapes),
            nn.Linear(16 + 2 * shapes, 64),
            nn.ReLU(),
            nn.Linear(64, classes),
        )

    def forward(self, tiles: Tensor) -> Tensor:
        ink = tiles.round()
        counts = self.closings(ink).sum((2, 3))
        features = [(counts + 0.1).log(), counts, self.outline(ink)]
        logits: Tensor = self.head(torch.cat(features, dim=1))
        if self.training:
            return logits
        # A grey tile was scaled, which changed its radius: the answer can only be a guess.
        scaled = (tiles - ink).abs().flatten(1).amax(1, keepdim=True) > 0.5 / 255
        return torch.where(scaled, logits.softmax(1), logits)


build = ClosingNetwork
