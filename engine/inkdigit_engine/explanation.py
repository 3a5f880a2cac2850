"""What the engine shows of how one image came to its result."""

from msgspec import Struct

from inkdigit_engine.result import Result


class Picture(Struct, frozen=True):
    name: str
    """The kind of step, for programs. A step that ran twice has two pictures of one name."""
    title: str
    note: str
    png: bytes


class Layer(Struct, frozen=True):
    """One operation of the graph, with the bias, normalisation and activation that follow it."""

    name: str
    operations: tuple[str, ...]
    shape: tuple[int, ...]
    """Of its output for this one image."""
    note: str = ""
    png: bytes = b""
    """Empty if the graph sent the image another way."""


class Score(Struct, frozen=True):
    label: str
    probability: float


class Decision(Struct, frozen=True):
    """The numbers that settled the status."""

    scores: tuple[Score, ...]
    """The likeliest labels, in falling order."""
    sure_from: float
    calibrated: bool
    none: float | None = None
    """The probability of "none of the labels", if the model has that answer."""
    rejected_from: float | None = None


class Explanation(Struct, frozen=True):
    """Holds the stages that the image reached: an error has none, and a blank no network."""

    result: Result
    reason: str = ""
    """Why the result has its status, for people."""
    preprocessing: str = ""
    steps: tuple[Picture, ...] = ()
    """From `image`, as decoded, to `input`, as the network got it."""
    strokes: tuple[Picture, ...] = ()
    layers: tuple[Layer, ...] = ()
    layers_left_out: int = 0
    decision: Decision | None = None


def share(probability: float) -> str:
    """Return a percentage fine enough to compare with a threshold. No score is a certainty."""
    return f"{min(probability, 0.9999):.2%}"
