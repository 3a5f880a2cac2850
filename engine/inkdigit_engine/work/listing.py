"""What a server or an embedded client has to offer."""

from msgspec import Struct

from inkdigit_engine.limits import MAX_IMAGE_BYTES, MAX_IMAGE_PIXELS
from inkdigit_engine.result import ModelInfo


class Limits(Struct, frozen=True):
    """The client library keeps its requests within these by itself."""

    max_image_bytes: int = MAX_IMAGE_BYTES
    max_image_pixels: int = MAX_IMAGE_PIXELS
    max_request_bytes: int = MAX_IMAGE_BYTES + 2**20
    max_request_images: int = 10_000


class ModelList(Struct, frozen=True):
    models: tuple[ModelInfo, ...]
    default: str
    workers: int
    limits: Limits = Limits()
    readers: tuple[ModelInfo, ...] = ()
    """The models as `read` uses them. A version here also covers the model's line model."""
