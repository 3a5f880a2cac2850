from contextlib import contextmanager

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from inkdigit_server.access import Access
from inkdigit_server.errors import SettingsError, UnauthenticatedError
from inkdigit_server.settings import Settings
from tests.server.calls import DIGITS, fails_with, labels, request
from tests.serving import running_server, wait_until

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
def connected(server, signer):
    mine = signer and signer.issue_cert("client")
    pair = (mine.private_key_pem.bytes(), mine.cert_chain_pems[0].bytes()) if mine else ()
    credentials = grpc.ssl_channel_credentials(CA.cert_pem.bytes(), *pair)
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


def test_a_token_added_to_the_file_works_without_a_restart(stub, files):
    (files / "tokens").write_text(f"{OLD}\n{NEW}\n")
    assert wait_until(lambda: not stub.Classify.future(request(), **bearing(NEW)).exception())


def test_a_token_removed_from_the_file_stops_working(tmp_path):
    (tmp_path / "tokens").write_text(f"{OLD}\n{NEW}")
    access = Access(Settings(token_file=tmp_path / "tokens"))
    (tmp_path / "tokens").write_text(NEW)
    access.refresh()
    with pytest.raises(UnauthenticatedError):
        access.check(f"Bearer {OLD}")


def test_an_emptied_token_file_opens_nothing_and_locks_nobody_out(tmp_path):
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
