"""A model, and its line model if it has one, from images to readings."""

from collections.abc import Sequence

from msgspec.structs import replace

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decode import ImageSource
from inkdigit_engine.decode.pipeline import decode_pages
from inkdigit_engine.errors import ImageError
from inkdigit_engine.model_names import paired
from inkdigit_engine.page import Page
from inkdigit_engine.reading.glyphs import spell_apart
from inkdigit_engine.reading.judging import summary
from inkdigit_engine.reading.layout import PAGE_SIDE, Span
from inkdigit_engine.reading.line_model import LineModel
from inkdigit_engine.reading.lines import spell_line
from inkdigit_engine.reading.pages import read_page
from inkdigit_engine.reading.spelling import Spelling
from inkdigit_engine.reading.writing import Writing
from inkdigit_engine.reading_result import Digits, PageReading, Reading, ReadOptions
from inkdigit_engine.result import Failure, ModelInfo, Status


class Reader:
    """Safe to share between threads. Without a line model, it reads characters that stand apart."""

    info: ModelInfo
    """The name that was asked for, and a version that changes with either model."""

    def __init__(self, characters: Classifier, lines: LineModel | None = None) -> None:
        self.characters, self.lines = characters, lines
        self.info = paired(characters.info, lines.info) if lines else characters.info

    def read(
        self,
        images: Sequence[ImageSource],
        options: ReadOptions | None = None,
        ids: Sequence[str] | None = None,
    ) -> list[Reading]:
        """Return a reading for each image, in order. A bad image costs the others nothing."""
        named = zip(images, ids or [""] * len(images), strict=True)
        return [self._reading(image, options or ReadOptions(), id_) for image, id_ in named]

    def _reading(self, image: ImageSource, options: ReadOptions, id_: str) -> Reading:
        name, version = self.info.name, self.info.version
        try:
            pages = tuple(self._page(page, options) for page in decode_pages(image, PAGE_SIDE))
        except ImageError as error:
            failure = error.failure
            return Reading(Status.ERROR, model=name, model_version=version, error=failure, id=id_)
        reading = Reading(*summary(pages, "\n"), pages, name, version, None, id_)
        for number, page in enumerate(pages, 1):
            if page.error:
                place = f"Page {number}: " if len(pages) > 1 else ""
                failure = Failure(page.error.cause, place + page.error.message)
                return replace(reading, status=Status.ERROR, error=failure)
        return reading

    def _page(self, page: Page | Failure, options: ReadOptions) -> PageReading:
        if isinstance(page, Failure):
            return PageReading(Status.ERROR, error=page)
        try:
            return read_page(page, options, self._spell)
        except ImageError as error:
            return PageReading(
                Status.ERROR, width=page.width, height=page.height, error=error.failure
            )

    def _spell(self, writing: Writing, span: Span, alone: bool, digits: Digits | None) -> Spelling:
        if self.lines is None:
            return spell_apart(self.characters, writing, span)
        return spell_line(self.lines, self.characters, writing, span, alone, digits)
