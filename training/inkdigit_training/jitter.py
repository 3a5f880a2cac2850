"""Cheap augmentation of whole batches, so that no tile is seen twice in quite the same way."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Jitter:
    """The most that a tile is changed by. Shift is a share of its side."""

    degrees: float = 7
    slant: float = 0.12
    shift: float = 0.03
    scale: tuple[float, float] = (0.95, 1.04)
    widening: float = 0.12
    ripple: float = 0
    """The spread, in pixels, of a smooth displacement that bends each stroke."""

    def __call__(self, tiles: Tensor) -> Tensor:
        """Return a batch of (tiles, channels, rows, columns), each moved in its own way."""
        turn, slant, x, y, scale, widening = torch.rand(6, len(tiles), device=tiles.device) * 2 - 1
        turn = turn * math.radians(self.degrees)
        tall = self.scale[0] + (scale + 1) / 2 * (self.scale[1] - self.scale[0])
        wide = tall * (1 + self.widening * widening)
        rows = [
            *(turn.cos() / wide, (self.slant * slant - turn.sin()) / wide, 2 * self.shift * x),
            *(turn.sin() / tall, turn.cos() / tall, 2 * self.shift * y),
        ]
        matrices = torch.stack(rows, dim=1).view(-1, 2, 3)
        grid = functional.affine_grid(matrices, list(tiles.shape), align_corners=False)
        if self.ripple:
            grid += self.ripple * _waves(tiles)
        return functional.grid_sample(tiles, grid, padding_mode="border", align_corners=False)


def _waves(tiles: Tensor) -> Tensor:
    """Return displacements of about a pixel, in the units of a sampling grid."""
    count, _, rows, columns = tiles.shape
    knots = torch.randn(count, 2, rows // 8 + 1, columns // 8 + 1, device=tiles.device)
    knots *= torch.tensor([2 / columns, 2 / rows], device=tiles.device)[:, None, None]
    waves: Tensor = functional.interpolate(knots, (rows, columns), mode="bilinear")
    return waves.permute(0, 2, 3, 1)
