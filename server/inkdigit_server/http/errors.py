"""The HTTP status of each error."""

import logging
from concurrent.futures import CancelledError

import msgspec
from msgspec import Struct

from inkdigit_engine.errors import InkdigitError, UnknownModelError
from inkdigit_server.errors import (
    FAILED,
    STOPPING,
    InvalidRequestError,
    ModelVersionError,
    RequestTooLargeError,
    UnauthenticatedError,
)
from inkdigit_server.http.exchange import JSON, HttpError, Response

log = logging.getLogger(__name__)

_STATUSES: dict[type[Exception], int] = {
    InvalidRequestError: 400,
    UnauthenticatedError: 401,
    UnknownModelError: 404,
    ModelVersionError: 409,
    RequestTooLargeError: 413,
}
_HEADERS = {401: b"www-authenticate: Bearer\r\n", 503: b"retry-after: 1\r\n"}


class Error(Struct):
    """The whole request failed. A problem with one image is that image's result."""

    error: str


def error_response(error: Exception) -> Response:
    if isinstance(error, HttpError):
        return _response(error.status, str(error), error.headers)
    if isinstance(error, InkdigitError | CancelledError):
        status = _STATUSES.get(type(error), 503)
        message = str(error) or STOPPING
        return _response(status, message, _HEADERS.get(status, b""))
    log.error("An HTTP request failed.", exc_info=error)
    return _response(500, FAILED, b"")


def _response(status: int, message: str, headers: bytes) -> Response:
    return Response(msgspec.json.encode(Error(message)), status, JSON + headers)
