"""What a network is fitted toward, and what counts as a right answer."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor
from torch.nn import functional


class Objective(Protocol):
    def loss(self, outputs: Tensor, goals: Tensor) -> Tensor:
        """Return a batch's mean loss. `goals` are its targets, or its soft targets."""

    def right(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return whether each row's answer is right."""


@dataclass(frozen=True)
class OneLabel:
    """Cross-entropy. Outputs of (rows, classes, heads) are several answers, each fitted alone."""

    smoothing: float = 0

    def loss(self, outputs: Tensor, goals: Tensor) -> Tensor:
        if outputs.ndim == 3:
            goals = goals[..., None].expand(*goals.shape, outputs.shape[2])
        return functional.cross_entropy(outputs, goals, label_smoothing=self.smoothing)

    def right(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return (outputs.sum(2) if outputs.ndim == 3 else outputs).argmax(1) == targets


@dataclass(frozen=True)
class SameLogits(OneLabel):
    """Soft targets are logits to match. Probabilities hide how far a sure answer has drifted."""

    def loss(self, outputs: Tensor, goals: Tensor) -> Tensor:
        if goals.is_floating_point():
            # Under squared error, a few odd images outweigh thousands that should not change.
            return functional.huber_loss(outputs, goals.view_as(outputs), delta=1.5)
        return super().loss(outputs, goals)
