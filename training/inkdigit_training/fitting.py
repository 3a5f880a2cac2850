"""The one training loop: seeded, resumable, and on a GPU where there is one."""

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from inkdigit_engine.model_file import Input, ModelSpec
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import to_tensor
from inkdigit_training.checkpoints import load_checkpoint, save_checkpoint
from inkdigit_training.errors import CheckpointError
from inkdigit_training.examples import Examples
from inkdigit_training.muon import Muon
from inkdigit_training.objective import Objective, OneLabel

_PIXELS_AT_ONCE = 256 * 28 * 28


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int = 256
    learning_rate: float = 0.006
    optimiser: Literal["muon", "adam", "sgd"] = "muon"
    weight_decay: float = 0.05
    smoothing: float = 0.01
    anneal: bool = True
    """Whether the learning rate warms up and then falls to zero, or stays as it is."""
    augment: Callable[[Tensor], Tensor] | None = None
    seed: int = 0
    frozen_statistics: bool = False
    """Whether batch norm keeps the means and spreads that it has, as fine-tuning needs."""
    half_precision: bool = False
    """Whether to use bfloat16 on a CPU that has it, where convolutions take half the time."""


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    accuracy: float
    validation_loss: float | None
    validation_accuracy: float | None
    seconds: float


def fit(
    network: nn.Module,
    training: Examples,
    validation: Examples | None,
    schedule: Schedule,
    *,
    wanted: Input,
    soft_targets: NDArray[np.float32] | None = None,
    objective: Objective | None = None,
    checkpoint: Path | None = None,
    spec: ModelSpec | None = None,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> list[Epoch]:
    """Fit `network` in place, going on from `checkpoint` if it exists. Return every epoch.

    `soft_targets` are what to learn in place of the examples' own targets. A checkpoint
    from other data, settings or starting weights is refused, so seed torch before building the
    network. `spec` is kept in the checkpoint, which can then be exported with nothing stated.
    """
    fitted_to, measured_by = objective or OneLabel(schedule.smoothing), objective or OneLabel()
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    settings = schedule, wanted, fitted_to
    run = fingerprint(network, training, soft_targets, settings) if checkpoint else ""
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimisers = _optimisers(network, schedule)
    history = []
    if checkpoint and checkpoint.exists():
        history = _restored(checkpoint, run, network, optimisers)
    targets = torch.from_numpy(training.targets)
    goals = targets if soft_targets is None else torch.from_numpy(soft_targets)
    steps = max(1, len(training) // schedule.batch_size)
    # Other CPUs emulate bfloat16, more slowly than they compute in float32.
    halved = schedule.half_precision and torch.cpu._is_avx512_bf16_supported()

    for number in range(len(history), schedule.epochs):
        started = time.perf_counter()
        # Seeding each epoch makes a resumed run the same as an unbroken one.
        rng = np.random.default_rng([schedule.seed, number])
        torch.manual_seed(rng.integers(2**62))
        _set_training(network, schedule)
        total_loss, right = torch.zeros((), device=device), torch.zeros((), device=device)
        for step, rows in enumerate(np.array_split(rng.permutation(len(training)), steps)):
            tiles = torch.from_numpy(to_tensor(training.tiles[rows], wanted)).to(device)
            tiles = schedule.augment(tiles) if schedule.augment else tiles
            with torch.autocast("cpu", torch.bfloat16, enabled=halved):
                outputs = network(tiles).float()
            loss = fitted_to.loss(outputs, goals[rows].to(device))
            loss.backward()  # type: ignore[no-untyped-call]
            _step(optimisers, schedule, (number + (step + 0.5) / steps) / schedule.epochs)
            total_loss += loss.detach() * len(rows)
            right += fitted_to.right(outputs.detach(), targets[rows].to(device)).sum().to(device)

        held_out = measure(network, validation, wanted, measured_by) if validation else (None, None)
        own = total_loss.item() / len(training), right.item() / len(training)
        seconds = time.perf_counter() - started
        history.append(Epoch(number + 1, *own, held_out[0], held_out[1], seconds))
        if checkpoint:
            state = {
                "run": run,
                "spec": msgspec.json.encode(spec).decode(),
                "weights": network.state_dict(),
                "optimisers": [optimiser.state_dict() for optimiser in optimisers],
                "history": [asdict(epoch) for epoch in history],
            }
            save_checkpoint(checkpoint, state)
        on_epoch(history[-1])
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    return history


def predict(network: nn.Module, tiles: Pixels, wanted: Input) -> NDArray[np.float32]:
    """Return the network's output for each tile. Leaves it in evaluation mode."""
    return torch.cat([outputs for _, outputs in _outputs(network, tiles, wanted)]).numpy()


def measure(
    network: nn.Module, examples: Examples, wanted: Input, objective: Objective
) -> tuple[float, float]:
    """Return the mean loss, and the share of right answers."""
    loss = right = 0.0
    for rows, outputs in _outputs(network, examples.tiles, wanted):
        targets = torch.from_numpy(examples.targets[rows])
        loss += objective.loss(outputs, targets).item() * len(targets)
        right += objective.right(outputs, targets).sum().item()
    return loss / len(examples), right / len(examples)


@torch.no_grad()
def _outputs(network: nn.Module, tiles: Pixels, wanted: Input) -> Iterator[tuple[slice, Tensor]]:
    network.eval()
    device = next((weight.device for weight in network.parameters()), None)
    size = max(8, _PIXELS_AT_ONCE // (wanted.width * wanted.height))
    for start in range(0, len(tiles), size):
        rows = slice(start, start + size)
        yield rows, network(torch.from_numpy(to_tensor(tiles[rows], wanted)).to(device)).cpu()


def _set_training(network: nn.Module, schedule: Schedule) -> None:
    network.train()
    for layer in network.modules():
        if schedule.frozen_statistics and isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.eval()


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    rate, decay = schedule.learning_rate, schedule.weight_decay
    if schedule.optimiser == "sgd":
        return [torch.optim.SGD(weights, rate, momentum=0.9, weight_decay=decay)]
    # Muon suits hidden matrices only: not the first layer, the last, or biases and scales.
    hidden = [weight for weight in weights if weight.ndim > 1][1:-1]
    if schedule.optimiser == "adam" or not hidden:
        return [torch.optim.AdamW(weights, rate, weight_decay=decay)]
    rest = [weight for weight in weights if not any(weight is matrix for matrix in hidden)]
    return [Muon(hidden, rate, decay), torch.optim.AdamW(rest, rate, weight_decay=0)]


def _step(optimisers: list[torch.optim.Optimizer], schedule: Schedule, progress: float) -> None:
    share = min(progress / 0.03, (1 - progress) / 0.97) if schedule.anneal else 1
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = schedule.learning_rate * share
        optimiser.step()
        optimiser.zero_grad()


def fingerprint(
    network: nn.Module,
    training: Examples,
    soft_targets: NDArray[np.float32] | None,
    settings: object,
) -> str:
    # A teacher's last digits differ with the number of threads, so its answers are summarised.
    taught = None if soft_targets is None else round(float(soft_targets.var(dtype=np.float64)), 4)
    # Functions and plain objects print their address, which differs in every process.
    described = re.sub(r" at 0x\w+", "", repr((settings, network, taught)))
    digest = hashlib.sha256(described.encode())
    weights = [weight.cpu().numpy() for weight in network.state_dict().values()]
    for array in (training.tiles, training.targets, *weights):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _restored(
    path: Path, run: str, network: nn.Module, optimisers: list[torch.optim.Optimizer]
) -> list[Epoch]:
    state = load_checkpoint(path)
    if state.get("run") != run:
        raise CheckpointError(
            f"{path}: it is from a run with other data or settings. Delete it to start afresh."
        )
    network.load_state_dict(state["weights"])
    for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
        optimiser.load_state_dict(saved)
    return [Epoch(**epoch) for epoch in state["history"]]
