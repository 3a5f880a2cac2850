"""A model's files, from images to readings."""

from collections.abc import Sequence

from msgspec.structs import replace

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decode import ImageSource
from inkdigit_engine.model_file import version_of
from inkdigit_engine.reading.line_model import LineModel
from inkdigit_engine.reading_result import Reading, ReadOptions
from inkdigit_engine.result import ModelInfo


class Reader:
    """Safe to share between threads. Without a line model, it reads characters that stand apart."""

    info: ModelInfo
    """The name that was asked for, and a version that changes with either model."""

    def __init__(self, characters: Classifier, lines: LineModel | None = None) -> None:
        self.characters, self.lines = characters, lines
        self.info = characters.info
        if lines is not None:
            both = version_of((characters.info.version + lines.info.version).encode())
            self.info = replace(characters.info, version=both)

    def read(
        self,
        images: Sequence[ImageSource],
        options: ReadOptions | None = None,
        ids: Sequence[str] | None = None,
    ) -> list[Reading]:
        """Return a reading for each image, in order. A bad image costs the others nothing."""
        raise NotImplementedError
