"""A quick network for every tile, and a deep one for the tiles that it doubts."""

import torch
from torch import Tensor, nn

from inkdigit_training.networks import deep, quick

# The deep network's share of the answer for a doubtful tile; together they beat either.
_DEEP_SHARE = 0.7


class Cascade(nn.Module):
    def __init__(self, classes: int, width: int = 32, margin: float = 5.0) -> None:
        """`margin` is the lead, in logits, from which the quick network answers alone."""
        super().__init__()
        self.quick = quick.build(classes)
        self.deep = deep.build(classes, width)
        self.margin = margin

    @torch.no_grad()
    def favour(self, column: int, amount: float) -> None:
        """Add `amount` to one class's logit, in both networks."""
        for network in (self.quick, self.deep):
            *_, last_bias = network.parameters()
            last_bias[column] += amount

    def forward(self, tiles: Tensor) -> Tensor:
        first: Tensor = self.quick(tiles)
        if self.training:
            # Each is fitted to answer alone, since the quick one mostly does.
            return torch.stack([first, self.deep(tiles)], dim=2)
        best = first.topk(2).values
        # The share fades in over one logit. With a step, rounding that differs between batch
        # sizes could tip a tile from one network to the other.
        share = (self.margin - (best[:, :1] - best[:, 1:])).clamp(0, 1) * _DEEP_SHARE
        rows = share[:, 0].nonzero()[:, 0]
        if torch.compiler.is_exporting():
            # The exported graph runs with no rows all the same.
            torch._check(rows.shape[0] > 0)  # type: ignore[no-untyped-call]
        second = first.index_copy(0, rows, self.deep(tiles[rows]))
        return first + share * (second - first)


build = Cascade
