"""Six convolutions, with most of the work at 7x7, where it buys the most for its cost."""

from torch import nn

from inkdigit_training.networks._layers import convolution, head


def build(classes: int, width: int = 32) -> nn.Module:
    return nn.Sequential(
        *convolution(1, width, size=5, stride=2),
        *convolution(width, 2 * width, stride=2),
        *convolution(2 * width, 2 * width),
        *convolution(2 * width, 2 * width),
        *convolution(2 * width, 3 * width, stride=2),
        *convolution(3 * width, 3 * width),
        *head(3 * width * 4 * 4, 4 * width, classes),
    )
