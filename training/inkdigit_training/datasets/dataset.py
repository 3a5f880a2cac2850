"""What every kind of dataset opens as."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from inkdigit_engine.decode import decode
from inkdigit_engine.errors import ImageError
from inkdigit_engine.limits import MAX_IMAGE_BYTES
from inkdigit_engine.model_file import Source
from inkdigit_engine.page import Page, Pixels
from inkdigit_engine.result import Cause
from inkdigit_engine.work.items import file_failure
from inkdigit_training.datasets.labels import in_order


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    name: str
    """For people: the path within the dataset, made printable."""
    label: str
    image: Path | bytes | Pixels
    """A file, a file's content, or grey or RGB pixels."""
    tile: Pixels | None = None
    """What the default `Input()` makes of the original image, once that is known."""
    original: "Sample | None" = None
    """The whole image, if `image` is a crop of one that is still at hand."""

    def page(self) -> Page:
        """Return the decoded image, or raise ImageError."""
        return decode(content_of(self.image) if isinstance(self.image, Path) else self.image)


def content_of(path: Path) -> bytes:
    """Return the file, or enough of it to show that it is too large. Raises ImageError."""
    try:
        size = min(path.stat().st_size, MAX_IMAGE_BYTES)
        with path.open("rb") as file:
            return file.read(size + 1)
    except OSError as error:
        raise ImageError(Cause.UNREADABLE, file_failure(error).message) from None


@dataclass(frozen=True, slots=True)
class Skipped:
    name: str
    reason: str


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    samples: tuple[Sample, ...]
    """Everything outside the official test split."""
    test: tuple[Sample, ...] = ()
    """The official test split, if there is one. It is for measuring only."""
    sources: tuple[Source, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each label that has a sample: numbers by value, then the rest."""
        return in_order(sample.label for sample in self.samples + self.test)
