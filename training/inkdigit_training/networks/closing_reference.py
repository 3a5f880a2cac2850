"""The plain network of the morphology study: three convolutions, then two dense layers."""

from torch import nn

from inkdigit_engine.model_file import Input
from inkdigit_training.fitting import Schedule

INPUT = Input("binary")
SCHEDULE = Schedule(
    epochs=8,
    batch_size=256,
    learning_rate=0.001,
    optimiser="adam",
    weight_decay=0,
    smoothing=0,
    anneal=False,
)


def build(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in ((1, 16), (16, 32), (32, 64)):
        # The same function as ReLU before pooling, on a quarter of the values.
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]
    return nn.Sequential(
        *layers, nn.Flatten(), nn.Linear(576, 128), nn.ReLU(), nn.Linear(128, classes)
    )
