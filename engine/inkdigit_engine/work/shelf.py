"""A catalog's models in the form that questions are put to."""

import logging
import threading

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.errors import ModelFileError
from inkdigit_engine.reading.reader import Reader
from inkdigit_engine.work.listing import ModelList

log = logging.getLogger(__name__)


class Shelf:
    """Safe to share between threads. The same request always gives the same object."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._loading = threading.Lock()
        self.loaded: dict[tuple[str, bool], Reader] = {}

    def get_or_open(self, name_or_file: str, lines: bool) -> Reader:
        """Return a model, with its line model if `lines`. For local callers only."""
        key = name, _ = name_or_file or self._catalog.default, lines
        with self._loading:
            if key not in self.loaded:
                self.loaded[key] = (
                    self._catalog.reader_or_open(name)
                    if lines
                    else Reader(self._catalog.get_or_open(name))
                )
            return self.loaded[key]

    def load_all(self, workers: int) -> ModelList:
        """A broken line model is logged, and its partner still classifies."""
        models = tuple(self.get_or_open(info.name, False).info for info in self._catalog.describe())
        readers = []
        for info in models:
            try:
                readers.append(self.get_or_open(info.name, True).info)
            except ModelFileError as error:
                log.warning("Skipping %s", error)
        return ModelList(models, self._catalog.default, workers, readers=tuple(readers))
