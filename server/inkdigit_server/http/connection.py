"""One HTTP/1.1 connection. llhttp parses it; this bounds it and keeps its answers in order.

An ASGI server would cost a request as much as reading a small image does: see docs/http.md.
"""

import asyncio
from collections import deque
from http import HTTPStatus
from io import BytesIO
from typing import cast

import httptools
from msgspec import Struct

from inkdigit_server.admission import Upload
from inkdigit_server.http.exchange import Handler, HttpError, Pending, Request, Response, Step
from inkdigit_server.http.hub import Hub
from inkdigit_server.monitoring.origin import REQUEST_ID_HEADER, request_id

MAX_HEAD_BYTES = 2**16
MIN_BYTES_A_SECOND = 4096
# Over the minute after which balancers drop an idle connection, so that they are first to.
_IDLE_PATIENCES = 4
_FAREWELL_SECONDS = 2

_ID = REQUEST_ID_HEADER.encode()
_STATUS_LINES = {
    status.value: f"HTTP/1.1 {status} {status.phrase}".encode() for status in HTTPStatus
}
_RESPONSE = b"%b\r\ndate: %b\r\ncontent-length: %d\r\n" + _ID + b": %b\r\n%b%b\r\n%b"
# An HTTP/1.0 client keeps a connection only if told to.
_CONNECTION = {True: b"connection: keep-alive\r\n", False: b"connection: close\r\n"}


class _Turn(Struct, gc=False):
    request: Request
    keep_alive: bool
    body: BytesIO
    handler: Handler | None = None
    refusal: Response | None = None
    upload: Upload | None = None
    counted: int = 0

    def release(self) -> None:
        if self.upload:
            self.upload.__exit__()


class Connection(asyncio.Protocol):
    def __init__(self, hub: Hub) -> None:
        self._hub, self._site = hub, hub.site
        self._parser = httptools.HttpRequestParser(self)
        self._url = self._plain_head = b""
        self._headers: dict[bytes, bytes] = {}
        self._head_bytes = 0
        self._turns: deque[_Turn] = deque()
        self._arriving: _Turn | None = None
        self._pending: Pending | None = None
        self._writable = self._reading = True
        self._ending = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._deadline = self._hub.now + self._hub.patience * _IDLE_PATIENCES
        self._hub.join(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._hub.members.pop(self, None)
        pending, self._pending = self._pending, None
        if pending:
            pending.future.cancel()
        while self._turns:
            self._turns.pop().release()
        # It refers back to this object, and the cycle would keep a body alive.
        del self._parser
        self._arriving = None

    def pause_writing(self) -> None:
        self._writable = False

    def resume_writing(self) -> None:
        self._writable = True
        self._hub.call(self._advance)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        try:
            self._feed(data)
        except httptools.HttpParserError:
            self._give_up(HttpError(400, "The request is not valid HTTP/1.1."))
        else:
            if self._head_bytes > MAX_HEAD_BYTES:
                self._give_up(HttpError(431, f"The headers are over {MAX_HEAD_BYTES:,} bytes."))
        if self._arriving:
            self._count(self._arriving)
        self._advance()

    def is_idle(self) -> bool:
        return self._writable and not self._turns

    def expire(self) -> None:
        if self._pending or self._hub.now < self._deadline:
            return
        if self._arriving and not self._arriving.refusal and self._writable:
            self._give_up(HttpError(408, "The upload stalled. Send it again."))
            self._advance()
        else:
            self.abort()

    def retire(self) -> None:
        if self._turns:
            self._turns[-1].keep_alive = False
            return
        if not self._transport.is_closing():
            self._transport.close()
        if self._writable:
            # Closing TLS waits for the peer to agree, which a client at rest never does.
            self._deadline = min(self._deadline, self._hub.now + _FAREWELL_SECONDS)

    def abort(self) -> None:
        self._transport.abort()

    # The parser's callbacks.

    def on_url(self, part: bytes) -> None:
        self._url += part

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.lower()] = value

    def on_headers_complete(self) -> None:
        url, headers, method = self._url, self._headers, self._parser.get_method()
        self._url, self._headers, self._head_bytes = b"", {}, 0
        if headers.pop(b"upgrade", None) and self._parser.should_upgrade():
            lines = b"".join(b"%b: %b\r\n" % header for header in headers.items())
            self._plain_head = b"%b %b HTTP/1.1\r\n%b\r\n" % (method, url, lines)
            return
        path, _, query = url.partition(b"?")
        given = headers[_ID].decode("latin-1") if _ID in headers else None
        request = Request(method, path, query, headers, request_id(given))
        turn = self._arriving = _Turn(request, self._parser.should_keep_alive(), BytesIO())
        self._turns.append(turn)
        self._deadline = self._hub.now + self._hub.patience
        try:
            turn.handler = self._site.route(request)
            if (length := int(headers.get(b"content-length", 0))) > MAX_HEAD_BYTES:
                self._site.upload().check(length)
        except Exception as error:
            self._refuse(turn, error)
        if b"expect" in headers:
            if turn.refusal:
                # The client may now send the body or not, and we could not tell which.
                turn.keep_alive = False
            elif len(self._turns) == 1:
                self._transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def on_body(self, part: bytes) -> None:
        self._head_bytes = 0
        if self._arriving and not self._arriving.refusal:
            self._arriving.body.write(part)

    def on_message_complete(self) -> None:
        turn, self._arriving = self._arriving, None
        if turn and turn.upload:
            self._count(turn)
        # Trailers must not pass for the next request's headers.
        self._headers.clear()

    def _feed(self, data: bytes) -> None:
        while data:
            try:
                self._parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                # Java's client offers HTTP/2 this way, and the parser then skips the body. So
                # the request is parsed again without the offer.
                if not self._plain_head:
                    raise httptools.HttpParserError from None
                data, self._plain_head = self._plain_head + data[upgrade.args[0] :], b""
                self._parser = httptools.HttpRequestParser(self)

    def _count(self, turn: _Turn) -> None:
        """Take room for what has newly arrived. A body that comes in one piece needs none."""
        if turn.refusal or not (fresh := turn.body.tell() - turn.counted):
            return
        turn.counted += fresh
        earned = self._deadline + fresh / MIN_BYTES_A_SECOND
        self._deadline = min(earned, self._hub.now + self._hub.patience)
        turn.upload = turn.upload or self._site.upload()
        try:
            turn.upload.add(fresh)
        except Exception as error:
            self._refuse(turn, error)

    def _refuse(self, turn: _Turn, error: Exception) -> None:
        """The rest of the body is read and dropped: most clients listen only once it is sent."""
        turn.refusal = self._site.failed(turn.request, error)
        turn.body.close()
        turn.release()

    def _give_up(self, error: HttpError) -> None:
        """Answer what came before, then this, and close."""
        turn, self._arriving = self._arriving, None
        if not turn:
            turn = _Turn(Request(b"", b"", b"", {}, request_id(None)), False, BytesIO())
            self._turns.append(turn)
        if not turn.refusal:
            self._refuse(turn, error)
        turn.keep_alive = False
        self._ending = self._ending or not self._turns

    def _advance(self) -> None:
        turns = self._turns
        while turns and self._writable and not (self._pending or self._ending):
            turn = turns[0]
            if turn.refusal:
                self._take(turn.refusal)
            elif turn.handler and turn is not self._arriving:
                turn.request.body = turn.body.getvalue()
                try:
                    step = turn.handler(turn.request)
                except Exception as error:
                    step = self._site.failed(turn.request, error)
                self._take(step)
            else:
                break
        if self._ending and not self._arriving:
            self._transport.close()
        elif self._reading != (len(turns) < 2) and not self._transport.is_closing():
            # Pipelined requests wait in the socket, where they take none of our memory.
            self._reading = not self._reading
            (self._transport.resume_reading if self._reading else self._transport.pause_reading)()

    def _take(self, step: Step) -> None:
        if isinstance(step, Pending):
            self._pending = step
            step.future.add_done_callback(self._wake)
            return
        turn = self._turns.popleft()
        turn.release()
        self._ending = not turn.keep_alive
        patiences = 1 if self._arriving else _IDLE_PATIENCES
        self._deadline = self._hub.now + self._hub.patience * patiences
        self._transport.write(
            _RESPONSE
            % (
                _STATUS_LINES[step.status],
                self._hub.date,
                len(step.body),
                turn.request.id.encode(),
                step.headers,
                _CONNECTION[turn.keep_alive],
                b"" if turn.request.method == b"HEAD" else step.body,
            )
        )

    def _wake(self, _: object) -> None:
        if self._pending:
            self._hub.call(self._resume)

    def _resume(self) -> None:
        pending, self._pending = self._pending, None
        if not pending or self._transport.is_closing():
            return
        try:
            step = pending.then(pending.future.result())
        except Exception as error:
            step = self._site.failed(self._turns[0].request, error)
        self._take(step)
        self._advance()
