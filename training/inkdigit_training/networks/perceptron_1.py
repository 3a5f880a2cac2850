"""Three dense layers."""

from torch import nn

from inkdigit_training.networks._perceptron import dense


def build(classes: int) -> nn.Module:
    return nn.Sequential(*dense(28 * 28, 64, 32, classes))
