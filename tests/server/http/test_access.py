import signal
import socket
import ssl

import pytest
import trustme

from inkdigit_server.http.browsers import check_host
from inkdigit_server.http.exchange import HttpError, Request
from tests.server.calls import DIGITS
from tests.server.http.talking import ask, head, port_of, wire
from tests.serving import PATIENCE, linux_only, running_server

TOKEN = "a-token-for-the-tests"
AUTHORITY = trustme.CA()


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    own, authority = folder / "server.pem", folder / "ca.pem"
    AUTHORITY.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
    AUTHORITY.cert_pem.write_to_path(authority)
    tls = ["--tls-cert", own, "--tls-key", own, "--tls-client-ca", authority]
    with running_server(*tls, "--token", TOKEN) as server:
        yield server


def client(issuer=AUTHORITY):
    context = ssl.create_default_context()
    AUTHORITY.configure_trust(context)
    if issuer:
        issuer.issue_cert("client.example").configure_cert(context)
    return context


def test_certificate_and_token_are_let_in_under_any_host_name(guarded):
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "digits.example"}
    assert ask(guarded, "/v1/classify", DIGITS[7], headers, tls=client()).labels == ["7"]


@pytest.mark.parametrize("issuer", [None, trustme.CA()], ids=["none", "a stranger's"])
def test_client_without_our_certificate_can_not_connect(guarded, issuer):
    with pytest.raises((ssl.SSLError, ConnectionError)):
        ask(guarded, "/v2/health/live", tls=client(issuer))


@pytest.mark.parametrize("headers", [{}, {"Authorization": f"Bearer {TOKEN}x"}])
def test_all_but_the_probes_and_the_document_need_the_token(guarded, headers):
    tls, answered = client(), set()
    for path, methods in ask(guarded, "/openapi.json", tls=tls).json["paths"].items():
        url, method = path.format(name="latin", version="1"), next(iter(methods)).upper()
        reply = ask(guarded, url, None, headers, method=method, tls=tls)
        if (reply.status, reply.headers["WWW-Authenticate"]) != (401, "Bearer"):
            answered.add(path)
    assert answered == {"/v2/health/live", "/v2/health/ready", "/openapi.json"}


def test_open_route_takes_no_upload(guarded):
    assert ask(guarded, "/v2/health/live", b"body", method="GET", tls=client()).status == 400


def test_behind_a_proxy_only_a_page_on_plain_http_is_held_to_the_host_rule():
    def check(origin):
        headers = {b"host": b"digits.example"} | ({b"origin": origin} if origin else {})
        check_host(Request(b"POST", b"/", b"", headers, ""), b"0.0.0.0", proxied=True)

    check(None)
    check(b"https://digits.example")
    with pytest.raises(HttpError, match="host name"):
        check(b"http://digits.example")


@linux_only
def test_stopping_does_not_wait_for_a_tls_client_at_rest(tmp_path):
    own = tmp_path / "server.pem"
    AUTHORITY.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
    with running_server("--tls-cert", own, "--tls-key", own, "--grace", 10 * PATIENCE) as server:
        plain = socket.create_connection(("127.0.0.1", port_of(server)))
        with client().wrap_socket(plain, server_hostname="127.0.0.1") as resting:
            resting.sendall(b"GET /v2 HTTP/1.1\r\n\r\n")
            assert resting.recv(12) == b"HTTP/1.1 200"
            server.process.terminate()
            assert server.process.wait(PATIENCE) == 0


@linux_only
def test_stopping_answers_the_request_in_progress(traps):
    with running_server(env=traps.env) as server, traps.gate() as gate:
        with wire(port_of(server)) as busy, wire(port_of(server)) as idle:
            idle.send(head(len(DIGITS[7])) + DIGITS[7])
            assert idle.reply().labels == ["7"]
            busy.send(head(len(gate.image)) + gate.image)
            gate.wait_until_held()
            server.process.send_signal(signal.SIGTERM)
            assert idle.stream.read() == b""
            gate.release()
            reply = busy.reply()
        assert (reply.status, reply.headers["Connection"]) == (200, "close")
        assert server.process.wait() == 0
