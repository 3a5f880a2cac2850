import grpc
import pytest

from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from tests.serving import relabelled_model, running_server
from tests.traps import Traps


@pytest.fixture(scope="session")
def traps(tmp_path_factory):
    return Traps(tmp_path_factory.mktemp("traps"))


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    whole = relabelled_model(folder / "letters.onnx", "abcdefghij").read_bytes()
    (folder / "half.onnx").write_bytes(whole[: len(whole) // 2])
    return folder


@pytest.fixture(scope="module")
def server(traps, models):
    with running_server("--models", models, "--queue-mib", 1, env=traps.env) as server:
        yield server


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield channel


@pytest.fixture
def stub(channel):
    return InkdigitStub(channel)
