"""Trains networks under the same conditions, and measures each."""

import hashlib
import re
import statistics
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from inkdigit_engine.model_file import Input, ModelSpec, Network
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import to_tensor
from inkdigit_engine.session import Session
from inkdigit_engine.shell.files import replacing
from inkdigit_training.datasets import Dataset, Sample, examples_for
from inkdigit_training.errors import DataError, ExportError
from inkdigit_training.examples import Examples
from inkdigit_training.export import export
from inkdigit_training.fitting import Epoch, Schedule, fit, predict
from inkdigit_training.networks import Architecture, network_names

BATCH = 64
_PROBED_TILES = 1024


@dataclass(frozen=True)
class Contest:
    dataset: Dataset
    """Its `samples` are trained on, and its `test` scored."""
    photos: tuple[Sample, ...] = ()


@dataclass(frozen=True)
class Tiles:
    """A contest as one preprocessing sees it."""

    training: Examples
    test: Examples
    photos: Examples


class Run(msgspec.Struct, frozen=True):
    network: str
    optimiser: str
    learning_rate: float
    seed: int
    parameters: int
    cpu_seconds: float
    training_accuracy: float
    test_accuracy: float
    photo_accuracy: float | None
    live_share: float | None
    """Of the ReLU layer that fires least: the share of its outputs that are above zero."""
    history: list[Epoch]
    conditions: str
    """A digest of the data and the settings."""
    model: str = ""
    """The exported file's name. Only the first seed of each network is exported."""
    note: str = ""
    single_microseconds: float | None = None
    batched_microseconds: float | None = None


def tiles_of(contest: Contest, wanted: Input) -> Tiles:
    dataset = contest.dataset
    parts = dataset.samples, dataset.test, contest.photos
    tiles = Tiles(*(examples_for(part, wanted, dataset.labels) for part in parts))
    if len(tiles.training) < 2 or not tiles.test:
        raise DataError(
            f"{dataset.name}: the preprocessing {wanted.preprocessing!r} finds nearly all of its "
            "images blank. Leave out the networks that use it."
        )
    return tiles


def run(
    architecture: Architecture,
    schedule: Schedule,
    contest: Contest,
    tiles: Tiles,
    folder: Path,
    *,
    resume: bool = False,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> Run:
    """Train and measure. With `resume`, a finished run under the same conditions is only timed."""
    name = re.sub(r"[^\w-]", "_", architecture.name)
    how = f"{schedule.optimiser}{schedule.learning_rate:g}-epochs{schedule.epochs}"
    record = folder / f"{name}-{how}-seed{schedule.seed}.json"
    conditions = _digest(architecture, schedule, tiles)
    done = _recorded(record) if resume else None
    if done is None or done.conditions != conditions:
        torch.manual_seed(schedule.seed)
        network = architecture.built(len(contest.dataset.labels))
        wanted = architecture.input
        torch.optim.SGD(network.parameters())  # The first optimiser spends a second on imports.
        started = time.process_time()
        history = fit(
            network, tiles.training, tiles.test, schedule, wanted=wanted, on_epoch=on_epoch
        )
        done = Run(
            architecture.name,
            schedule.optimiser,
            schedule.learning_rate,
            schedule.seed,
            sum(weight.numel() for weight in network.parameters()),
            time.process_time() - started,
            count_right(network, tiles.training, wanted) / len(tiles.training),
            # A blank or unreadable image has no tile, and counts as wrong.
            count_right(network, tiles.test, wanted) / len(contest.dataset.test),
            count_right(network, tiles.photos, wanted) / len(contest.photos)
            if contest.photos
            else None,
            live_share(network, tiles.training.tiles, wanted),
            history,
            conditions,
        )
        if schedule.seed == 0:
            done = _exported(
                done, network, architecture, contest, tiles, record.with_suffix(".onnx")
            )
        with replacing(record) as file:
            file.write(msgspec.json.encode(done))
    return _timed(done, folder, tiles.test.tiles, architecture.input) if done.model else done


def live_share(network: nn.Module, tiles: Pixels, wanted: Input) -> float | None:
    """Return the least share of outputs above zero in any `nn.ReLU`, or None if there is none."""
    shares: dict[nn.Module, list[float]] = {}

    def note(layer: nn.Module, inputs: object, outputs: Tensor) -> None:
        if outputs.numel():
            shares.setdefault(layer, []).append(outputs.count_nonzero().item() / outputs.numel())

    relus = [layer for layer in network.modules() if isinstance(layer, nn.ReLU)]
    hooks = [layer.register_forward_hook(note) for layer in relus]
    predict(network, tiles[:: 1 + len(tiles) // _PROBED_TILES], wanted)
    for hook in hooks:
        hook.remove()
    return min(map(statistics.fmean, shares.values()), default=None)


def count_right(network: nn.Module, examples: Examples, wanted: Input) -> int:
    if not examples:
        return 0
    return int(np.sum(predict(network, examples.tiles, wanted).argmax(1) == examples.targets))


def _digest(architecture: Architecture, schedule: Schedule, tiles: Tiles) -> str:
    digest = hashlib.sha256(repr((architecture.name, architecture.input, schedule)).encode())
    for examples in (tiles.training, tiles.test, tiles.photos):
        digest.update(examples.tiles.tobytes() + examples.targets.tobytes())
    return digest.hexdigest()


def _recorded(path: Path) -> Run | None:
    try:
        done = msgspec.json.decode(path.read_bytes(), type=Run)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    return done if not done.model or path.with_name(done.model).exists() else None


def _exported(
    done: Run,
    network: nn.Module,
    architecture: Architecture,
    contest: Contest,
    tiles: Tiles,
    path: Path,
) -> Run:
    spec = ModelSpec(
        contest.dataset.labels,
        architecture.input,
        description=f"{architecture.name}, from a comparison on {contest.dataset.name}",
        sources=contest.dataset.sources,
        figures={"test accuracy": done.test_accuracy},
        network=Network(architecture.name) if architecture.name in network_names() else None,
    )
    try:
        export(network, spec, tiles.training.tiles, path)
    except ExportError as error:
        return msgspec.structs.replace(done, note=str(error))
    return msgspec.structs.replace(done, model=path.name)


def _timed(done: Run, folder: Path, tiles: Pixels, wanted: Input) -> Run:
    session = Session((folder / done.model).read_bytes())

    def microseconds(count: int, repeat: int) -> float:
        tensor = to_tensor(tiles[np.arange(count) % len(tiles)], wanted)
        seconds = timeit.repeat(lambda: session.run(tensor), number=1, repeat=repeat)
        return statistics.median(seconds) / count * 1e6

    return msgspec.structs.replace(
        done,
        single_microseconds=microseconds(1, repeat=301),
        batched_microseconds=microseconds(BATCH, repeat=21),
    )
