"""Reads handwritten digits from photos, scans and drawings.

with Client() as client:
    for result in client.classify(paths):
        print(result.label, result.confidence, result.status)
"""

from typing import TYPE_CHECKING

from inkdigit.client import Client
from inkdigit.errors import (
    AccessError,
    DeadlineError,
    ModelVersionError,
    ServerError,
    ServerUnavailableError,
    UsageError,
)
from inkdigit.inputs import ImageInput
from inkdigit_engine.errors import InkdigitError, ModelFileError, UnknownModelError
from inkdigit_engine.explanation import Explanation
from inkdigit_engine.reading_result import (
    Character,
    Field,
    Number,
    PageReading,
    Reading,
    Region,
    Row,
)
from inkdigit_engine.result import Box, Candidate, Cause, Failure, ModelInfo, Result, Status
from inkdigit_engine.work.listing import Limits, ModelList

if TYPE_CHECKING:
    from inkdigit.async_client import AsyncClient
else:

    def __getattr__(name: str) -> type:
        # Importing asyncio would nearly double the time that importing this package takes.
        if name != "AsyncClient":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from inkdigit.async_client import AsyncClient

        return AsyncClient


__all__ = [
    "AccessError",
    "AsyncClient",
    "Box",
    "Candidate",
    "Cause",
    "Character",
    "Client",
    "DeadlineError",
    "Explanation",
    "Failure",
    "Field",
    "ImageInput",
    "InkdigitError",
    "Limits",
    "ModelFileError",
    "ModelInfo",
    "ModelList",
    "ModelVersionError",
    "Number",
    "PageReading",
    "Reading",
    "Region",
    "Result",
    "Row",
    "ServerError",
    "ServerUnavailableError",
    "Status",
    "UnknownModelError",
    "UsageError",
]
