"""Where a request came from, for the logs and the metrics."""

import random
import re

from msgspec import Struct

REQUEST_ID_HEADER = "x-request-id"
_USABLE_ID = re.compile(r"[\w.:/=+-]{1,128}", re.ASCII)


class Origin(Struct, frozen=True, gc=False):
    face: str
    """One of "grpc", "http", "inference-grpc" and "inference-http"."""
    request_id: str


def request_id(given: str | None) -> str:
    """Return the caller's id if it is safe in a header and a log, or else a new one."""
    return given if given and _USABLE_ID.fullmatch(given) else random.randbytes(8).hex()
