"""The connection alone, under a small app and limits that are quick to reach."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.requests import Request
from starlette.responses import Response

from inkdigit_server.errors import ListenError
from inkdigit_server.http.asgi import AppSite
from inkdigit_server.http.listener import Listener
from tests.server.http.talking import head, wire

LIMIT = 2**20


async def echo(scope, receive, send):
    request = Request(scope, receive)
    headers = {"seen": request.headers.get("note") or request.query_params.get("note", "")}
    await Response(await request.body() or b"empty", headers=headers)(scope, receive, send)


def listening(**options):
    listener = Listener(AppSite(echo, LIMIT), "127.0.0.1", 0, **options)
    yield listener.port
    listener.stop(0)


@pytest.fixture(scope="module")
def port():
    yield from listening()


@pytest.fixture(scope="module")
def impatient():
    yield from listening(patience=0.1)


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.binary(min_size=1), st.booleans()), min_size=1), st.integers(1, 300))
def test_pipelined_requests_are_answered_in_order_however_they_are_cut(port, requests, piece):
    sent = b"".join(
        head(None) + chunk(body) + chunk(b"") if chunked else head(len(body)) + body
        for body, chunked in requests
    )
    with wire(port) as line:
        for start in range(0, len(sent), piece):
            line.send(sent[start : start + piece])
        assert [line.reply().body for _ in requests] == [body for body, _ in requests]


def test_declared_length_over_the_limit_is_refused_before_the_body(port):
    with wire(port) as line:
        line.send(head(LIMIT + 1, "Expect: 100-continue"))
        reply = line.reply()
    assert (reply.status, reply.headers["Connection"]) == (413, "close")


def test_chunked_body_is_refused_as_it_passes_the_limit(port):
    with wire(port) as line:
        line.send(head(None) + chunk(bytes(LIMIT + 1)))
        assert line.reply().status == 413
        line.send(chunk(b"") + head(LIMIT) + bytes(LIMIT))
        assert line.reply().body == bytes(LIMIT)


def test_client_that_sends_everything_before_listening_gets_its_refusal(port):
    with wire(port) as line:
        line.send(head(16 * LIMIT, "Connection: close") + bytes(16 * LIMIT))
        assert line.reply().status == 413
        assert line.stream.read() == b""


def test_client_that_waits_for_leave_to_send_is_given_it(port):
    with wire(port) as line:
        line.send(head(2, "Expect: 100-continue"))
        assert line.reply().status == 100
        line.send(b"hi")
        assert line.reply().body == b"hi"


def test_offer_of_http2_is_declined_and_the_body_is_kept(port):
    with wire(port) as line:
        line.send(head(2, "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c") + b"hi")
        assert line.reply().body == b"hi"


def test_trailers_are_not_headers_of_any_request(port):
    with wire(port) as line:
        line.send(head(None) + chunk(b"a") + b"0\r\nNote: smuggled\r\n\r\n" + head(0))
        assert [line.reply().headers["seen"] for _ in range(2)] == ["", ""]


def test_head_gets_the_length_and_no_body(port):
    with wire(port) as line:
        line.send(b"HEAD / HTTP/1.0\r\n\r\n")
        reply = line.reply()
    assert (reply.headers["Content-Length"], reply.body) == ("5", b"")


def test_app_can_not_split_a_response(port):
    with wire(port) as line:
        line.send(head(0, path="/?note=a%0d%0aSet-Cookie:%20b"))
        reply = line.reply()
    assert (reply.status, reply.headers["Set-Cookie"]) == (500, None)


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"\x16\x03\x01 hello", 400),
        (head(1, "Transfer-Encoding: chunked"), 400),
        (head(None) + b"zz\r\n", 400),
        (b"GET / HTTP/1.1\r\nNote: " + b"a" * 2**16, 431),
    ],
    ids=["not HTTP", "two lengths", "bad chunk", "endless header"],
)
def test_broken_request_is_refused_and_ends_the_connection(port, sent, status):
    with wire(port) as line:
        line.send(sent)
        assert line.reply().status == status
        assert line.stream.read() == b""


def test_stalled_upload_times_out(impatient):
    with wire(impatient) as line:
        line.send(head(100) + b"some")
        assert line.reply().status == 408
        assert line.stream.read() == b""


def test_silent_connection_is_closed(impatient):
    with wire(impatient) as line:
        assert line.stream.read() == b""


def test_port_in_use_is_named(port):
    with pytest.raises(ListenError, match=f"127.0.0.1:{port}: it is in use"):
        Listener(AppSite(echo, LIMIT), "127.0.0.1", port)
