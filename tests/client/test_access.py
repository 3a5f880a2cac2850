"""TLS, client certificates and tokens."""

import asyncio
import traceback

import pytest
import trustme

from inkdigit import AccessError, AsyncClient, Client, ServerUnavailableError, UsageError
from tests.client.cli.running import inkdigit
from tests.server.calls import DIGITS
from tests.serving import running_server

TOKEN = "a-secret-of-enough-length"


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pem"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca")
    trustme.CA().cert_pem.write_to_path(folder / "other-ca")
    for name, identity in (("server", "127.0.0.1"), ("client", "client.test")):
        leaf = authority.issue_cert(identity)
        leaf.cert_chain_pems[0].write_to_path(folder / f"{name}-cert")
        leaf.private_key_pem.write_to_path(folder / f"{name}-key")
        leaf.private_key_and_cert_chain_pem.write_to_path(folder / f"{name}-both")
    (folder / "token").write_text(f"{TOKEN}\n")
    return folder


@pytest.fixture(scope="module")
def guarded(pem):
    tls = "--tls-cert", pem / "server-cert", "--tls-key", pem / "server-key"
    with running_server(*tls, "--tls-client-ca", pem / "ca", "--token", TOKEN) as server:
        yield server.address


@pytest.fixture
def right(pem):
    return {"ca_file": pem / "ca", "cert_file": pem / "client-both", "token": TOKEN}


def test_the_library_gets_in_with_a_certificate_and_a_token(guarded, right, monkeypatch):
    async def ask():
        async with AsyncClient(guarded, **right) as client:
            return await client.classify_one(DIGITS[4])

    assert asyncio.run(ask()).value == 4
    monkeypatch.setenv("INKDIGIT_TOKEN", right.pop("token"))
    assert asyncio.run(ask()).value == 4


def test_the_command_takes_them_as_flags_or_variables(guarded, pem):
    files = {"ca": "ca", "cert": "client-cert", "key": "client-key", "token": "token"}
    flags = [f"--{kind}-file={pem / name}" for kind, name in files.items()]
    assert "latin" in inkdigit("models", "--server", guarded, *flags).stdout
    env = {f"INKDIGIT_{kind.upper()}_FILE": str(pem / name) for kind, name in files.items()}
    assert "latin" in inkdigit("models", env=env | {"INKDIGIT_SERVER": guarded}).stdout


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"token": None}, AccessError, "needs a token"),
        ({"token": TOKEN + "x"}, AccessError, "refused the token"),
        ({"token": TOKEN + "é"}, UsageError, "not ASCII"),
        ({"cert_file": None}, ServerUnavailableError, "--cert-file"),
        ({"ca_file": "other-ca"}, ServerUnavailableError, "--ca-file"),
        ({"ca_file": None}, ServerUnavailableError, "--ca-file"),
        ({"ca_file": None, "cert_file": None}, ServerUnavailableError, "If it uses TLS"),
        ({"ca_file": "token"}, UsageError, "not a file of PEM"),
        ({"ca_file": "missing"}, UsageError, "No such file"),
        ({"cert_file": "client-cert"}, UsageError, "unencrypted key"),
        ({"cert_file": None, "key_file": "client-key"}, UsageError, "needs its certificate"),
    ],
)
def test_a_refusal_names_the_way_out_and_never_the_token(
    guarded, right, pem, monkeypatch, capfd, change, kind, message
):
    monkeypatch.chdir(pem)
    with (
        pytest.raises(kind, match=message) as error,
        Client(
            guarded, connect_timeout=2 if kind is AccessError else 0.2, **right | change
        ) as client,
    ):
        client.models()
    assert TOKEN not in "".join([*traceback.format_exception(error.value), *capfd.readouterr()])


def test_a_token_leaves_this_machine_in_clear_only_if_allowed():
    # Making a client opens no connection, so nothing is sent to this name.
    addresses = "localhost,elsewhere.invalid"
    with pytest.raises(UsageError, match=r"elsewhere\.invalid:50051 unencrypted"):
        Client(addresses, token=TOKEN)
    for allowed in ({"token_in_clear": True}, {"tls": True}):
        with Client(addresses, token=TOKEN, **allowed) as client:
            assert TOKEN not in repr(client)


def test_help_and_wrong_calls_do_not_show_the_token():
    env = {"INKDIGIT_TOKEN": TOKEN}
    said = [
        inkdigit("classify", "--help", env=env),
        inkdigit("models", "--server", f"{TOKEN}@localhost", status=2),
        inkdigit("models", "--server", "localhost", "--token-file", TOKEN, status=2),
    ]
    assert not any(TOKEN in each.output for each in said)


def test_comments_in_a_servers_token_file_are_passed_over(guarded, right):
    listed = f"# Rotated on Monday\n  #an-old-secret-of-enough-length\n{TOKEN}\n"
    with Client(guarded, **right | {"token": listed}) as client:
        assert client.classify_one(DIGITS[4]).value == 4
