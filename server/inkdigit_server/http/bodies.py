"""Unpacks request bodies in memory, and away from the event loop if that may take long."""

import asyncio
import logging
import zlib
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from inkdigit_server.errors import InvalidRequestError
from inkdigit_server.http.exchange import HttpError, Pending, Request, Step
from inkdigit_server.service import Service

# It warns of each broken body, quoting from it. The caller is told, and the core logs refusals.
logging.getLogger("python_multipart").setLevel(logging.ERROR)

T = TypeVar("T")

QUICK_BYTES = 2**16
"""However it is made, a body of this size is parsed in a few milliseconds."""
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_DISPOSITION = b"content-disposition"


class Part(NamedTuple):
    name: str
    filename: str | None
    content: bytes


def unpack(
    service: Service, request: Request, parse: Callable[[bytes], T], then: Callable[[T], Step]
) -> Step:
    """Inflate the body if it is compressed, parse it, and go on with the result."""
    encoding = request.headers.get(b"content-encoding", b"identity").strip().lower()
    if encoding not in (b"identity", b"gzip", b"deflate"):
        raise HttpError(415, "The Content-Encoding is not gzip or deflate. Send the body plain.")
    plain = encoding == b"identity"
    if plain and len(request.body) <= QUICK_BYTES:
        return then(parse(request.body))

    def work() -> T:
        return parse(request.body if plain else _inflated(service, request.body))

    return Pending(asyncio.get_running_loop().run_in_executor(None, work), then)


def _inflated(service: Service, body: bytes) -> bytes:
    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        plain = stream.decompress(body, service.listing.limits.max_request_bytes + 1)
    except zlib.error:
        plain = b""
    service.upload().check(len(plain))
    if not stream.eof or stream.unused_data:
        raise InvalidRequestError("The body is not one whole gzip or deflate stream.")
    return plain


def parts_of(content_type: bytes, body: bytes, check_count: Callable[[int], None]) -> list[Part]:
    """Split a multipart body. `check_count` may raise as each part is found."""
    from python_multipart.multipart import MultipartParser, parse_options_header

    parts: list[Part] = []
    headers, content, ended = bytearray(), bytearray(), bytearray()

    def end_part() -> None:
        found = [line for line in headers.splitlines() if line.lower().startswith(_DISPOSITION)]
        options = parse_options_header(b"".join(found[:1]))[1]
        texts = {key: value.decode(errors="replace") for key, value in options.items()}
        parts.append(Part(texts.get(b"name", ""), texts.get(b"filename"), bytes(content)))
        check_count(len(parts))
        headers.clear()
        content.clear()

    def add_header(data: bytes, start: int, end: int) -> None:
        headers.extend(data[start:end])

    try:
        MultipartParser(
            parse_options_header(content_type)[1][b"boundary"],
            {
                "on_header_field": add_header,
                "on_header_value": add_header,
                "on_header_end": lambda: headers.extend(b"\n"),
                "on_part_data": lambda data, start, end: content.extend(
                    memoryview(data)[start:end]
                ),
                "on_part_end": end_part,
                "on_end": lambda: ended.append(1),
            },
        ).write(body)
    except (KeyError, ValueError):
        ended.clear()
    if not ended:
        raise InvalidRequestError(
            "The multipart body is cut short, or does not match the boundary in Content-Type."
        )
    return parts
