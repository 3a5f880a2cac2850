import os
import queue
import ssl
from contextlib import contextmanager, suppress
from pathlib import Path

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from inkdigit_server.access import Access, tokens
from inkdigit_server.errors import SettingsError, UnauthenticatedError
from inkdigit_server.settings import Settings
from tests.server.calls import DIGITS, fails_with, labels, request
from tests.server.http.talking import ask
from tests.serving import PATIENCE, linux_only, running_server, wait_until

OLD, NEW = "old-token-0123456789", "new-token-0123456789"
CA = trustme.CA()


def bearing(token):
    return {"metadata": [("authorization", f"Bearer {token}")]}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    certificate = CA.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(folder / "cert")
    certificate.private_key_pem.write_to_path(folder / "key")
    CA.cert_pem.write_to_path(folder / "ca")
    (folder / "tokens").write_text(f"{OLD}\n")
    return folder


@pytest.fixture(scope="module")
def server(files):
    names = {"TLS_CERT": "cert", "TLS_KEY": "key", "TLS_CLIENT_CA": "ca", "TOKEN_FILE": "tokens"}
    env = {f"INKDIGIT_{variable}": str(files / name) for variable, name in names.items()}
    with running_server(env=env) as server:
        yield server


@contextmanager
def connected(server, signer, trusted=CA):
    mine = signer and signer.issue_cert("client")
    pair = (mine.private_key_pem.bytes(), mine.cert_chain_pems[0].bytes()) if mine else ()
    credentials = grpc.ssl_channel_credentials(trusted.cert_pem.bytes(), *pair)
    with grpc.secure_channel(server.address, credentials, [("grpc.enable_http_proxy", 0)]) as it:
        yield it


@pytest.fixture
def channel(server):
    with connected(server, CA) as channel:
        yield channel


def test_a_certificate_and_a_token_get_an_answer(stub):
    assert labels(stub.Classify(request(DIGITS[4]), **bearing(OLD))) == ["4"]
    assert labels(next(stub.ClassifyStream(iter([request(DIGITS[5])]), **bearing(OLD)))) == ["5"]


@pytest.mark.parametrize("signer", [None, trustme.CA()], ids=["none", "a stranger's"])
def test_a_client_without_our_certificate_cannot_connect(server, signer):
    with connected(server, signer) as channel, fails_with("UNAVAILABLE"):
        InkdigitStub(channel).Classify(request(), **bearing(OLD))


@pytest.mark.parametrize("token", [{}, bearing(OLD[:-1])], ids=["none", "wrong"])
@pytest.mark.parametrize("method", pb.DESCRIPTOR.services_by_name["Inkdigit"].methods_by_name)
def test_every_method_needs_the_token(channel, method, token):
    with fails_with("UNAUTHENTICATED"):
        list(channel.unary_stream(f"/inkdigit.v1.Inkdigit/{method}")(b"", **token))


def test_health_needs_no_token(channel):
    health, asked = health_pb2_grpc.HealthStub(channel), health_pb2.HealthCheckRequest()
    serving = health_pb2.HealthCheckResponse.SERVING
    assert (health.Check(asked).status, next(health.Watch(asked)).status) == (serving, serving)


def test_a_strangers_probe_is_answered_without_reading_its_message(channel):
    silence = queue.Queue()
    reply = channel.stream_unary("/grpc.health.v1.Health/Check")(iter(silence.get, None), PATIENCE)
    silence.put(None)
    assert health_pb2.HealthCheckResponse.FromString(reply).status == 1


def test_a_token_added_to_the_file_works_without_a_restart(stub, files):
    (files / "tokens").write_text(f"{OLD}\n{NEW}\n")
    assert wait_until(lambda: not stub.Classify.future(request(), **bearing(NEW)).exception())


def test_an_open_stream_ends_with_its_token(stub, files):
    def refused():
        return stub.Classify.future(request(), **bearing(NEW)).exception()

    (files / "tokens").write_text(f"{OLD}\n{NEW}\n")
    wait_until(lambda: not refused())
    requests = queue.Queue()
    replies = stub.ClassifyStream(iter(requests.get, None), **bearing(NEW))
    requests.put(request(DIGITS[1]))
    assert labels(next(replies)) == ["1"]
    (files / "tokens").write_text(OLD)
    wait_until(refused)
    requests.put(request(DIGITS[2]))
    requests.put(None)
    with fails_with("UNAUTHENTICATED"):
        next(replies)


@pytest.mark.parametrize("rest", ["", f"#{OLD}", f"# {OLD}", f"revoked: {OLD}", "short"])
def test_a_token_taken_out_stops_working_however_the_file_is_left(tmp_path, rest):
    (tmp_path / "tokens").write_text(f"# The scanners\n{OLD}\n{NEW}")
    access = Access(Settings(token_file=tmp_path / "tokens"))
    (tmp_path / "tokens").write_text(f"{rest}\n{NEW}")
    access.refresh()
    access.check(f"Bearer {NEW}")
    for token in (OLD, f"#{OLD}"):
        with pytest.raises(UnauthenticatedError):
            access.check(f"Bearer {token}")


@pytest.mark.parametrize("end", [lambda file: file.write_text(""), os.remove])
def test_the_last_token_ends_with_its_file(tmp_path, monkeypatch, end):
    monkeypatch.setattr(tokens, "REWRITE_SECONDS", 0)
    (tmp_path / "tokens").write_text(OLD)
    access = Access(Settings(token_file=tmp_path / "tokens"))
    end(tmp_path / "tokens")
    access.refresh()
    with pytest.raises(UnauthenticatedError):
        access.check(f"Bearer {OLD}")


@linux_only
def test_tokens_from_a_pipe_last(monkeypatch):
    monkeypatch.setattr(tokens, "REWRITE_SECONDS", 0)
    out, into = os.pipe()
    with os.fdopen(out):
        with os.fdopen(into, "w") as pipe:
            pipe.write(OLD)
        access = Access(Settings(token_file=Path(f"/dev/fd/{out}")))
        access.refresh()
    access.check(f"Bearer {OLD}")
    with pytest.raises(UnauthenticatedError):
        access.check(f"Bearer {NEW}")


def test_renewed_certificates_serve_both_ports_without_a_restart(tmp_path):
    own, clients, new = tmp_path / "own", tmp_path / "clients", trustme.CA()

    def issue(authority):
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
        authority.cert_pem.write_to_path(clients)

    def over_http(signer):
        context = ssl.create_default_context()
        new.configure_trust(context)
        signer.issue_cert("client").configure_cert(context)
        with suppress(ssl.SSLError, ConnectionError):
            return ask(server, "/v1/classify", DIGITS[4], tls=context).labels

    def over_grpc(signer):
        with connected(server, signer, new) as channel, suppress(grpc.RpcError):
            return labels(InkdigitStub(channel).Classify(request(DIGITS[4])))

    issue(CA)
    with running_server("--tls-cert", own, "--tls-key", own, "--tls-client-ca", clients) as server:
        issue(new)
        wait_until(lambda: over_http(new))
        own.write_text("half a file")
        server.wait_for_log("Keeping the certificates")
        for over in (over_http, over_grpc):
            assert (over(new), over(CA)) == (["4"], None)


def test_a_token_file_being_rewritten_opens_nothing_and_locks_nobody_out(tmp_path):
    (tmp_path / "tokens").write_text(OLD)
    access = Access(Settings(token_file=tmp_path / "tokens"))
    (tmp_path / "tokens").write_text("")
    access.refresh()
    access.check(f"bearer {OLD}")
    with pytest.raises(UnauthenticatedError):
        access.check("Bearer ")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0"])
def test_listening_beyond_loopback_needs_callers_to_be_identified(host, files):
    with pytest.raises(SettingsError, match="--allow-anonymous"):
        Access(Settings(host, tls_cert=files / "cert", tls_key=files / "key"))


def test_a_token_a_client_authority_or_the_opt_out_allows_it(files):
    tls = {"tls_cert": files / "cert", "tls_key": files / "key", "tls_client_ca": files / "ca"}
    for way in ({"token": f"{OLD},{NEW}"}, tls, {"allow_anonymous": True}):
        assert not Access(Settings("0.0.0.0", **way)).loopback


@pytest.mark.parametrize("token", ["", " ", "secret", f"{OLD},secret"])
def test_a_guessable_token_is_refused_without_being_shown(token):
    with pytest.raises(SettingsError, match="at least 16") as caught:
        Access(Settings(token=token))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"tls_client_ca": "ca"}, "both --tls-cert and --tls-key"),
        ({"tls_cert": "ca", "tls_key": "key"}, "not a PEM certificate and its"),
        ({"tls_cert": "cert", "tls_key": "key", "tls_client_ca": "tokens"}, "PEM certificates"),
    ],
)
def test_unusable_tls_files_are_named(files, names, cause):
    with pytest.raises(SettingsError, match=cause):
        Access(Settings(**{field: files / name for field, name in names.items()}))
