"""The usual baseline for Burmese digits, with the preprocessing and schedule of its package."""

from torch import nn

from inkdigit_engine.model_file import Input
from inkdigit_training.fitting import Schedule
from inkdigit_training.jitter import Jitter

# The package itself, which reads only light ink on dark, is `Input("threshold")`.
INPUT = Input("threshold-light-on-dark")
SCHEDULE = Schedule(
    epochs=10,
    batch_size=64,
    learning_rate=0.001,
    optimiser="adam",
    weight_decay=0,
    smoothing=0,
    anneal=False,
    augment=Jitter(degrees=15, slant=0, shift=0.1, scale=(0.7, 1.1), widening=0),
    half_precision=True,
)


def build(classes: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(32 * 7 * 7, 128),
        nn.ReLU(),
        nn.Linear(128, classes),
    )
