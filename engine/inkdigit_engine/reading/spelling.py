"""What a model makes of a span, before it is judged."""

from typing import Self, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from inkdigit_engine.reading.layout import Span
from inkdigit_engine.reading.marks import Mark

SIGNS = tuple(".,-/:+=")
OTHER = "?"


def is_digit(text: str) -> bool:
    """A user's own model may have labels that are not digits. They count as digits here."""
    return text != OTHER and text not in SIGNS


class Letter(Struct, frozen=True, gc=False):
    text: str
    confidence: float
    mark: Mark
    confirmed: bool = False
    """Whether it stands apart, and the model of single characters reads it so."""


class Spelling(Struct, frozen=True, gc=False):
    letters: list[Letter]
    confidence: float
    sure: float
    """The model's calibration calls a confidence above this sure."""

    @property
    def digits(self) -> int:
        return sum(is_digit(letter.text) for letter in self.letters)

    @property
    def text(self) -> str:
        return "".join([letter.text for letter in self.letters])

    @property
    def is_sure(self) -> bool:
        return self.confidence > self.sure

    def doubted(self, chance: float) -> Self:
        """Return it with a doubt that the models can't see, which always makes it unsure."""
        return replace(self, confidence=min(chance * self.confidence, self.sure))


Spelt: TypeAlias = list[tuple[Span, Spelling]]
