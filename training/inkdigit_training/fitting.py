"""The one training loop: seeded, resumable, and on a GPU where there is one."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from inkdigit_engine.model_file import Input
from inkdigit_engine.page import Pixels
from inkdigit_engine.preprocessing import to_tensor
from inkdigit_training.examples import Examples
from inkdigit_training.files import replacing
from inkdigit_training.muon import Muon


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
    checkpoint: Path | None = None,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> list[Epoch]:
    """Fit `network` in place, going on from `checkpoint` if it exists. Return every epoch.

    `soft_targets` are probabilities to learn in place of the examples' own targets.
    """
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimisers = _optimisers(network, schedule)
    history = (
        _restored(checkpoint, network, optimisers) if checkpoint and checkpoint.exists() else []
    )
    goals = torch.from_numpy(training.targets if soft_targets is None else soft_targets)
    steps = max(1, len(training) // schedule.batch_size)

    for number in range(len(history), schedule.epochs):
        started = time.perf_counter()
        # Seeding each epoch makes a resumed run the same as an unbroken one.
        rng = np.random.default_rng([schedule.seed, number])
        torch.manual_seed(rng.integers(2**62))
        network.train()
        total_loss, right = torch.zeros((), device=device), torch.zeros((), device=device)
        for step, rows in enumerate(np.array_split(rng.permutation(len(training)), steps)):
            tiles = torch.from_numpy(to_tensor(training.tiles[rows], wanted)).to(device)
            logits = network(schedule.augment(tiles) if schedule.augment else tiles)
            loss = functional.cross_entropy(
                logits, goals[rows].to(device), label_smoothing=schedule.smoothing
            )
            loss.backward()  # type: ignore[no-untyped-call]
            _step(optimisers, schedule, (number + (step + 0.5) / steps) / schedule.epochs)
            total_loss += loss.detach() * len(rows)
            right += (logits.argmax(1) == torch.from_numpy(training.targets[rows]).to(device)).sum()

        held_out = _measured(network, validation, wanted) if validation else (None, None)
        own = total_loss.item() / len(training), right.item() / len(training)
        history.append(Epoch(number + 1, *own, *held_out, time.perf_counter() - started))
        if checkpoint:
            _save(checkpoint, network, optimisers, history)
        on_epoch(history[-1])
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    return history


@torch.no_grad()
def predict(network: nn.Module, tiles: Pixels, wanted: Input) -> NDArray[np.float32]:
    """Return the network's output for each tile. Leaves it in evaluation mode."""
    network.eval()
    device = next((weight.device for weight in network.parameters()), None)
    batches = np.array_split(tiles, -(-len(tiles) // 256))
    outputs = [network(torch.from_numpy(to_tensor(batch, wanted)).to(device)) for batch in batches]
    return torch.cat(outputs).cpu().numpy()


def _measured(network: nn.Module, examples: Examples, wanted: Input) -> tuple[float, float]:
    logits = torch.from_numpy(predict(network, examples.tiles, wanted))
    targets = torch.from_numpy(examples.targets)
    accuracy = (logits.argmax(1) == targets).double().mean()
    return functional.cross_entropy(logits, targets).item(), accuracy.item()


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


def _save(
    path: Path, network: nn.Module, optimisers: list[torch.optim.Optimizer], history: list[Epoch]
) -> None:
    state = {
        "weights": network.state_dict(),
        "optimisers": [optimiser.state_dict() for optimiser in optimisers],
        "history": [asdict(epoch) for epoch in history],
    }
    with replacing(path) as file:
        torch.save(state, file)


def _restored(
    path: Path, network: nn.Module, optimisers: list[torch.optim.Optimizer]
) -> list[Epoch]:
    state = torch.load(path, map_location="cpu", weights_only=True)
    network.load_state_dict(state["weights"])
    for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
        optimiser.load_state_dict(saved)
    return [Epoch(**epoch) for epoch in state["history"]]
