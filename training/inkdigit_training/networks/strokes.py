"""One hidden layer on hand-made stroke features, which learns from a handful of examples."""

from torch import nn

from inkdigit_engine.model_file import Input
from inkdigit_training.fitting import Schedule
from inkdigit_training.networks._layers import head

INPUT = Input("strokes")
# No augmentation: a moved or turned tile of features is not the features of a moved digit.
SCHEDULE = Schedule(epochs=5, batch_size=128, optimiser="adam", smoothing=0.1)


def build(classes: int, inputs: int = INPUT.width * INPUT.height) -> nn.Module:
    flatten, *layers = head(inputs, 128, classes)
    # With a few examples, chance starting weights would be a good part of the final ones.
    for weights in layers[-1].parameters():
        nn.init.zeros_(weights)
    return nn.Sequential(flatten, nn.LayerNorm(inputs, elementwise_affine=False), *layers)
