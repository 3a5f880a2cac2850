"""One 5x5 kernel, then three dense layers."""

from torch import nn

from inkdigit_training.networks._perceptron import LoneKernel2d, dense


def build(classes: int) -> nn.Module:
    return nn.Sequential(LoneKernel2d(5), nn.ReLU(), *dense(24 * 24, 64, 32, classes))
