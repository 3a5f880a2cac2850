"""Trains the `bhdr` network behind the baseline's preprocessing. It reads about 98% of MNIST."""

from pathlib import Path

import torch
from PIL import Image

from benchmarks.peers.hosted.baseline import tensor_of, tile_of
from inkdigit_training.networks import bhdr
from inkdigit_training.sources.idx import read_idx_split

_EPOCHS = 2


def trained_baseline(mnist: Path) -> bytes:
    images, labels = read_idx_split(mnist, "train")
    tiles = torch.tensor(tensor_of([tile_of(Image.fromarray(255 - image)) for image in images]))
    targets = torch.tensor(labels).long()
    torch.manual_seed(0)
    network = bhdr.build(10)
    optimiser = torch.optim.Adam(network.parameters(), bhdr.SCHEDULE.learning_rate)
    for _ in range(_EPOCHS):
        for rows in torch.randperm(len(tiles)).split(bhdr.SCHEDULE.batch_size):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(tiles[rows]), targets[rows]).backward()
            optimiser.step()
    program = torch.onnx.export(
        network.eval(),
        (tiles[:2].clone(),),
        input_names=["tiles"],
        dynamic_shapes=({0: torch.export.Dim("batch")},),
        verbose=False,
    )
    assert program
    return bytes(program.model_proto.SerializeToString())
