from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from inkdigit_engine.model_file import Input
from inkdigit_training.checkpoints import FORMAT_KEY, load_checkpoint
from inkdigit_training.errors import CheckpointError
from inkdigit_training.examples import Examples
from inkdigit_training.fitting import Schedule, fit
from inkdigit_training.jitter import Jitter

WANTED = Input(width=12, height=4)
SCHEDULE = Schedule(3, 8, augment=Jitter())
TILES = np.random.default_rng(0).integers(0, 255, (32, 4, 12), np.uint8)
EXAMPLES = Examples(TILES, np.arange(32) % 2)


def fitted(examples=EXAMPLES, schedule=SCHEDULE, start=0, **settings):
    torch.manual_seed(start)
    layers = nn.Linear(48, 8), nn.BatchNorm1d(8), nn.Linear(8, 8), nn.Linear(8, 2)
    network = nn.Sequential(nn.Flatten(), *layers)
    return network, fit(network, examples, examples, schedule, wanted=WANTED, **settings)


def interrupt(epoch):
    raise KeyboardInterrupt


@pytest.fixture
def checkpoint(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fitted(checkpoint=tmp_path / "run.pt", on_epoch=interrupt)
    return tmp_path / "run.pt"


def test_resumed_run_ends_as_an_unbroken_one(checkpoint):
    epochs = []
    resumed, _ = fitted(checkpoint=checkpoint, on_epoch=epochs.append)
    assert [epoch.number for epoch in epochs] == [2, 3]
    torch.testing.assert_close(resumed.state_dict(), fitted()[0].state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    "change",
    [
        {"examples": replace(EXAMPLES, tiles=TILES // 2)},
        {"examples": replace(EXAMPLES, targets=1 - EXAMPLES.targets)},
        {"schedule": replace(SCHEDULE, seed=1)},
        {"start": 1},
    ],
)
def test_checkpoint_of_another_run_is_refused(checkpoint, change):
    with pytest.raises(CheckpointError, match="other data or settings"):
        fitted(checkpoint=checkpoint, **change)


@pytest.mark.parametrize(
    ("content", "cause"), [({FORMAT_KEY: 99}, "format, 99"), (nn.Linear(1, 1), "Pickled modules")]
)
def test_checkpoint_that_is_not_plain_weights_of_our_format_is_refused(tmp_path, content, cause):
    torch.save(content, tmp_path / "other.pt")
    with pytest.raises(CheckpointError, match=cause):
        load_checkpoint(tmp_path / "other.pt")


def test_another_objective_takes_targets_of_any_shape():
    class Both:
        def loss(self, outputs, goals):
            return (outputs - goals).square().mean()

        def right(self, outputs, targets):
            return (outputs.round() == targets).all(1)

    examples = Examples(TILES, np.tile([1, 2], (32, 1)))
    _, history = fitted(examples, Schedule(10, 8, 0.05, "adam"), objective=Both())
    assert history[-1].validation_accuracy == 1


def test_half_precision_learns_and_keeps_full_weights():
    network, history = fitted(schedule=Schedule(30, 8, half_precision=True))
    assert history[-1].validation_accuracy == 1
    assert {weight.dtype for weight in network.parameters()} == {torch.float32}


def test_frozen_statistics_stay_as_they_were():
    network, _ = fitted(schedule=replace(SCHEDULE, frozen_statistics=True))
    assert network[2].running_var.tolist() == [1] * 8
