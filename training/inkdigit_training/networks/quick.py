"""Three strided convolutions: half a million multiplications a tile."""

from torch import nn

from inkdigit_training.networks._layers import convolution, head


def build(classes: int) -> nn.Module:
    return nn.Sequential(
        *convolution(1, 16, size=5, stride=2),
        *convolution(16, 32, stride=2),
        *convolution(32, 32, stride=2),
        *head(32 * 4 * 4, 96, classes),
    )
