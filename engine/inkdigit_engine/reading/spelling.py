"""What a model makes of a span, before it is judged."""

from msgspec import Struct

from inkdigit_engine.reading.marks import Mark

SIGNS = frozenset(".,-/:+=")
OTHER = "?"


class Letter(Struct, frozen=True, gc=False):
    text: str
    confidence: float
    mark: Mark

    @property
    def is_digit(self) -> bool:
        """A user's own model may have labels that are not digits. They count as digits here."""
        return self.text != OTHER and self.text not in SIGNS


class Spelling(Struct, frozen=True, gc=False):
    letters: list[Letter]
    confidence: float
    sure: float
    """The least confidence that the model's calibration calls sure."""

    @property
    def digits(self) -> int:
        return sum(letter.is_digit for letter in self.letters)
