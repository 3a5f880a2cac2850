import socket

import pytest

from inkdigit import Client
from tests.serving import relabelled_model, running_server


@pytest.fixture(autouse=True)
def no_defaults_from_the_shell(monkeypatch):
    for name in ("MODEL", "SERVER", "TOKEN"):
        monkeypatch.delenv(f"INKDIGIT_{name}", raising=False)


@pytest.fixture(scope="session")
def own_models(tmp_path_factory):
    return relabelled_model(tmp_path_factory.mktemp("models") / "letters.onnx", "abcdefghij").parent


@pytest.fixture(scope="session")
def shared_server(own_models):
    with running_server("--models", own_models) as server:
        yield server


@pytest.fixture
def own_port():
    """A socket that refuses connections until it is told to listen, and then says nothing."""
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        yield sock, f"127.0.0.1:{sock.getsockname()[1]}"


@pytest.fixture(params=["embedded", "remote"])
def client_arguments(request, own_models):
    if request.param == "embedded":
        return {"models": own_models}
    return {"address": request.getfixturevalue("shared_server").address}


@pytest.fixture
def either_client(client_arguments):
    with Client(**client_arguments) as client:
        yield client
