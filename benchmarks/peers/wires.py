"""Just enough of HTTP/1.1, HTTP/2 and gRPC to send prepared requests and collect their replies.

grpcio and Python's HTTP clients cost more for each call than the servers do, so they would be
what is measured. h2load is quick, but sends one body and does not show the replies.
"""

import asyncio
import re
import struct
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import cast

Reply = Callable[["Wire", object, bytes], None]
"""Takes the connection, the ticket that a request was sent with, and the body of its reply."""

_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _GOAWAY, _WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_INITIAL_WINDOW_SIZE, _MAX_FRAME_SIZE = 4, 5
_DEFAULT_WINDOW, _LARGE_WINDOW = 65_535, 2**30
_FIRST_DYNAMIC_INDEX = 62
_CONTENT_LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")


class WireError(Exception):
    """The server refused a request or hung up."""


@dataclass(frozen=True)
class Request:
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)
    """Sent over HTTP/1.1 only."""


class Wire(asyncio.Protocol):
    multiplexed = True

    def __init__(self, path: str, reply: Reply, outcome: asyncio.Future[None]) -> None:
        self._path, self._reply, self._outcome = path, reply, outcome
        self._received = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail(f"the server hung up ({exc})")

    def send(self, ticket: object, request: Request) -> None:
        raise NotImplementedError

    def flush(self) -> None:
        """Write what `send` has held back."""

    def _fail(self, cause: str) -> None:
        if not self._outcome.done():
            self._outcome.set_exception(WireError(f"{self._path}: {cause}"))


class Http1(Wire):
    multiplexed = False

    def send(self, ticket: object, request: Request) -> None:
        self._ticket = ticket
        headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        head = (
            f"POST {self._path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"{headers}Content-Length: {len(request.body)}\r\n\r\n"
        )
        self.transport.write(head.encode() + request.body)

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, ended, body = self._received.partition(b"\r\n\r\n")
        if not ended:
            return
        length = _CONTENT_LENGTH.search(head)
        if not length or not head.startswith(b"HTTP/1.1 200"):
            self._fail(repr(self._received[:400]))
        elif len(body) == int(length[1]):
            self._received = b""
            self._reply(self, self._ticket, body)


@dataclass(slots=True)
class _Stream:
    number: int
    window: int
    tickets: deque[object] = field(default_factory=deque)
    body: bytes = b""


class Http2(Wire):
    """One stream a request. Reply headers are not decoded: a refusal shows in the body."""

    content_type = "application/octet-stream"

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._streams: dict[int, _Stream] = {}
        self._unsent: deque[tuple[_Stream, memoryview, int]] = deque()
        self._output = [b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"]
        self._next_number, self._frame_size = 1, 2**14
        self._window = self._stream_window = _DEFAULT_WINDOW
        self._frame(_SETTINGS, 0, 0, struct.pack(">HI", _INITIAL_WINDOW_SIZE, _LARGE_WINDOW))
        self._frame(_WINDOW_UPDATE, 0, 0, _LARGE_WINDOW.to_bytes(4))
        headers = {
            ":method": "POST",
            ":scheme": "http",
            ":path": self._path,
            ":authority": "127.0.0.1",
            "content-type": self.content_type,
            "te": "trailers",
        }
        # As real clients do, the first request puts its headers in HPACK's table for the rest.
        self._headers = "".join(
            f"\x40{chr(len(name))}{name}{chr(len(value))}{value}" for name, value in headers.items()
        ).encode()
        self._indexed = bytes(0x80 + _FIRST_DYNAMIC_INDEX + i for i in range(len(headers)))[::-1]

    def send(self, ticket: object, request: Request) -> None:
        stream = self._open()
        stream.tickets.append(ticket)
        self._unsent.append((stream, memoryview(request.body), _END_STREAM))

    def flush(self) -> None:
        blocked: deque[tuple[_Stream, memoryview, int]] = deque()
        for stream, body, last in self._unsent:
            while body and (size := min(self._window, stream.window, self._frame_size)) > 0:
                part, body = body[:size], body[size:]
                self._window -= len(part)
                stream.window -= len(part)
                self._frame(_DATA, 0 if body else last, stream.number, part)
            if body:
                blocked.append((stream, body, last))
        self._unsent = blocked
        self.transport.write(b"".join(self._output))
        self._output = []

    def data_received(self, data: bytes) -> None:
        data, start = self._received + data, 0
        while start + 9 <= len(data):
            size_and_kind, flags, number = struct.unpack_from(">IBI", data, start)
            end = start + 9 + (size_and_kind >> 8)
            if end > len(data):
                break
            self._handle(size_and_kind & 0xFF, flags, number, data[start + 9 : end])
            start = end
        self._received = data[start:]
        self.flush()

    def _handle(self, kind: int, flags: int, number: int, payload: bytes) -> None:
        stream = self._streams.get(number)
        if stream and kind in (_DATA, _HEADERS):
            if kind == _DATA:
                stream.body += payload
            self._progress(stream, ended=bool(flags & _END_STREAM))
        elif kind == _WINDOW_UPDATE:
            if stream:
                stream.window += int.from_bytes(payload)
            elif not number:
                self._window += int.from_bytes(payload)
        elif kind == _SETTINGS and not flags & _ACK:
            settings = dict(struct.iter_unpack(">HI", payload))
            self._frame_size = settings.get(_MAX_FRAME_SIZE, self._frame_size)
            growth = settings.get(_INITIAL_WINDOW_SIZE, self._stream_window) - self._stream_window
            self._stream_window += growth
            for each in self._streams.values():
                each.window += growth
            self._frame(_SETTINGS, _ACK, 0, b"")
        elif kind == _PING and not flags & _ACK:
            self._frame(_PING, _ACK, 0, payload)
        elif kind == _GOAWAY or (stream and kind == _RESET):
            self._fail(f"the server broke off ({payload!r})")

    def _progress(self, stream: _Stream, ended: bool) -> None:
        if ended:
            del self._streams[stream.number]
            if stream.body:
                self._reply(self, stream.tickets.pop(), stream.body)
            else:
                self._fail("a call was refused")

    def _open(self) -> _Stream:
        stream = self._streams[self._next_number] = _Stream(self._next_number, self._stream_window)
        self._frame(_HEADERS, _END_HEADERS, stream.number, self._headers)
        self._next_number += 2
        self._headers = self._indexed
        return stream

    def _frame(self, kind: int, flags: int, number: int, payload: bytes | memoryview) -> None:
        self._output.append(struct.pack(">IBI", len(payload) << 8 | kind, flags, number) + payload)


class GrpcUnary(Http2):
    """Bodies keep the five bytes that gRPC puts before a message, in both directions."""

    content_type = "application/grpc"


class GrpcStream(GrpcUnary):
    """Every request goes down one stream, and the replies come in order."""

    def send(self, ticket: object, request: Request) -> None:
        stream = self._streams.get(1) or self._open()
        stream.tickets.append(ticket)
        self._unsent.append((stream, memoryview(request.body), 0))

    def _progress(self, stream: _Stream, ended: bool) -> None:
        while len(stream.body) >= (end := 5 + int.from_bytes(stream.body[1:5])):
            message, stream.body = stream.body[:end], stream.body[end:]
            self._reply(self, stream.tickets.popleft(), message)
        if ended:
            self._fail("the server ended the stream")
