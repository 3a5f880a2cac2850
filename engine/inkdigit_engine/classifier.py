"""One model, from images to results."""

from collections.abc import Iterator, Sequence

import numpy as np

from inkdigit_engine.decision import Choice, decide
from inkdigit_engine.decode import ImageSource, decode
from inkdigit_engine.errors import ImageError, ModelFileError
from inkdigit_engine.model import Model
from inkdigit_engine.page import Page
from inkdigit_engine.preprocessing import preprocessing_for, to_tensor
from inkdigit_engine.result import Candidate, Failure, Result, Status

_RUN_BYTES = 2**18
_REJECTED = Status.REJECTED


class Classifier(Model):
    def __init__(self, content: bytes, name: str) -> None:
        super().__init__(content, name)
        self._preprocess = preprocessing_for(self.spec.input)
        self._values = [int(label) if _is_number(label) else None for label in self.spec.labels]
        self._check_fit()

    def classify(
        self, images: Sequence[ImageSource], runners_up: int = 0, ids: Sequence[str] | None = None
    ) -> list[Result]:
        """Return a result for each image, in order. A bad image costs the others nothing."""
        ids = ids or [""] * len(images)
        results = []
        for start in range(0, len(images), self._batch_size):
            batch = slice(start, start + self._batch_size)
            results += self._classify_batch(images[batch], runners_up, ids[batch])
        return results

    def _classify_batch(
        self, images: Sequence[ImageSource], runners_up: int, ids: Sequence[str]
    ) -> list[Result]:
        name, version, labels = self.info.name, self.info.version, self.info.labels
        preprocess, wanted, values = self._preprocess, self.spec.input, self._values
        prepared = [
            preprocess(page, wanted) if isinstance(page, Page) else page
            for pages in _decoded(images)
            for page in pages
        ]
        tiles = [item[0] for item in prepared if isinstance(item, tuple)]
        choices = iter(decide(self.logits(tiles), self.spec) if tiles else ())

        results = []
        for item, id_ in zip(prepared, ids, strict=True):
            if not isinstance(item, tuple):
                status = Status.BLANK if item is None else Status.ERROR
                results.append(
                    Result(status, model=name, model_version=version, error=item, id=id_)
                )
                continue
            choice, box = next(choices), item[1]
            status, best = choice.status, choice.best
            if status is _REJECTED:
                results.append(Result(status, box=box, model=name, model_version=version, id=id_))
                continue
            others = self._runners_up(choice, runners_up) if runners_up > 0 else ()
            label, value, confidence = labels[best], values[best], choice.confidence
            results.append(
                Result(status, label, value, confidence, others, box, name, version, None, id_)
            )
        return results

    def _runners_up(self, choice: Choice, count: int) -> tuple[Candidate, ...]:
        return tuple(
            Candidate(self.info.labels[place], self._values[place], chance)
            for place, chance in choice.ranked()[1 : 1 + count]
        )

    def _check_fit(self) -> None:
        wanted = self.spec.input
        if not {len(wanted.mean), len(wanted.spread)} <= {1, wanted.channels}:
            raise ModelFileError("its mean and spread need one value, or one for each channel.")
        columns = len(self.spec.labels) + self.spec.output.rejects
        blanks = np.zeros((2, wanted.height, wanted.width), np.uint8)
        shape = np.shape(self._session.run(to_tensor(blanks, wanted)))
        if shape != (2, columns):
            raise ModelFileError(
                f"its output for 2 images has shape {shape}, but its labels need (2, {columns})."
            )


def _decoded(images: Sequence[ImageSource]) -> Iterator[list[Page | Failure]]:
    """Yield the pages in runs: decoding many small images in a row is a quarter faster in all."""
    pages: list[Page | Failure] = []
    held = 0
    for image in images:
        try:
            pages.append(page := decode(image))
            held += page.pixels.size
        except ImageError as error:
            pages.append(error.failure)
        if held > _RUN_BYTES:
            yield pages
            pages, held = [], 0
    yield pages


def _is_number(label: str) -> bool:
    # Decimal in any script, and short enough for the API's 64-bit integer.
    return label.isdecimal() and len(label) <= 18
