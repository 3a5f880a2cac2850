"""One kernel of 109 along the flattened image, then three dense layers."""

from torch import nn

from inkdigit_training.networks._perceptron import LoneKernel1d, dense


def build(classes: int) -> nn.Module:
    return nn.Sequential(
        nn.Flatten(start_dim=2),
        LoneKernel1d(109, block=26),
        nn.ReLU(),
        *dense(26 * 26, 64, 32, classes),
    )
