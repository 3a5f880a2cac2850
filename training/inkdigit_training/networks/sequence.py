"""For lines: convolutions down to one column of features for every four of pixels, then along."""

from torch import Tensor, nn
from torch.nn import functional

from inkdigit_engine.model_file import Input
from inkdigit_engine.preprocessing.line import HEIGHT
from inkdigit_training.networks._layers import convolution

INPUT = Input("line", width=128, height=HEIGHT)
# The share of the later channels that training hides. It gains about a point on real cheques.
_DROPPED = 0.08


class _Context(nn.Module):
    """Adds to each place what its neighbours say, `reach` columns away and over `rows` rows."""

    def __init__(self, channels: int, reach: int, rows: int = 1) -> None:
        super().__init__()
        padding = rows // 2, reach
        self.layers = _layer(channels, channels, (rows, 3), padding=padding, dilation=(1, reach))

    def forward(self, columns: Tensor) -> Tensor:
        added: Tensor = self.layers(columns)
        return columns + added


class Sequence(nn.Module):
    def __init__(self, classes: int, width: int = 24, depth: int = 0) -> None:
        """`depth` is the number of further layers that see a character's whole shape."""
        super().__init__()
        self.layers = nn.Sequential(
            *convolution(1, width, size=5, stride=2),
            *convolution(width, 2 * width, stride=2),
            *convolution(2 * width, 2 * width),
            _layer(2 * width, 3 * width, (3, 3), stride=(2, 1), padding=(1, 1)),
            *convolution(3 * width, 3 * width),
            *(_Context(3 * width, 1, rows=3) for _ in range(depth)),
            _layer(3 * width, 6 * width, (HEIGHT // 8, 1)),
            *(_Context(6 * width, reach) for reach in (1, 2, 3)),
            nn.Conv2d(6 * width, classes, 1),
        )

    def forward(self, tiles: Tensor) -> Tensor:
        """Return logits of shape (tiles, frames, classes)."""
        features = tiles
        for layer in self.layers:
            features = layer(features)
            if self.training and isinstance(layer, _Context | nn.Sequential):
                features = functional.dropout2d(features, _DROPPED)
        return features[:, :, 0].transpose(1, 2)


def _layer(
    inputs: int,
    outputs: int,
    size: tuple[int, int],
    stride: tuple[int, int] = (1, 1),
    padding: tuple[int, int] = (0, 0),
    dilation: tuple[int, int] = (1, 1),
) -> nn.Module:
    weights = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(weights, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


build = Sequence
