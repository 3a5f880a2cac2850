import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from inkdigit import Client, DeadlineError, ServerUnavailableError, UnknownModelError, UsageError
from tests.server.calls import DIGITS
from tests.serving import running_server
from tests.traps import Traps


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_server_fails_without_the_long_retry(own_port, listening):
    sock, address = own_port
    if listening:
        sock.listen()
    with (
        Client(address, connect_timeout=0.2, retry_for=10**6) as client,
        pytest.raises(ServerUnavailableError, match=address),
    ):
        client.classify(DIGITS)


def test_another_kind_of_grpc_server_is_named_as_such():
    server = grpc.server(ThreadPoolExecutor(1))
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with Client(address) as client, pytest.raises(ServerUnavailableError, match="not an inkdigit"):
        client.models()
    server.stop(0)


def test_closing_ends_the_retries(own_port):
    client = Client(own_port[1], connect_timeout=10**6)
    threading.Timer(0.1, client.close).start()
    with pytest.raises(UsageError, match="closed"):
        client.classify_one(DIGITS[0])


def test_a_restart_in_the_middle_of_a_job_is_ridden_out():
    images = queue.Queue()
    with running_server() as first, Client(first.address, retry_for=120) as client:
        results = client.classify(iter(images.get, None))
        images.put(DIGITS[0])
        assert next(results).value == 0
        first.process.kill()
        first.process.wait()
        for image in [*DIGITS[1:], None]:
            images.put(image)
        with ThreadPoolExecutor() as threads:
            rest = threads.submit(list, results)
            with running_server(port=first.port):
                assert [result.value for result in rest.result()] == list(range(1, 10))


def test_a_stuck_server_misses_the_deadline_and_a_dead_one_is_given_up(tmp_path):
    traps = Traps(tmp_path)
    with (
        running_server(env=traps.env) as server,
        Client(server.address, timeout=1, retry_for=0.2) as client,
    ):
        with pytest.raises(DeadlineError, match="raise `timeout`"):
            client.classify_one(traps.gate().image)
        server.process.kill()
        server.process.wait()
        with pytest.raises(ServerUnavailableError):
            list(client.classify(DIGITS))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_bypasses_the_proxy(shared_server, own_port, monkeypatch, host):
    for variable in ("grpc_proxy", "https_proxy", "http_proxy"):
        monkeypatch.setenv(variable, f"http://{own_port[1]}")
    for variable in ("no_grpc_proxy", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    with Client(f"{host}:{shared_server.port}") as client:
        assert client.classify_one(DIGITS[8]).value == 8


@pytest.mark.parametrize("address", ["", "http://localhost:1", "localhost:port", ":1", "[::1"])
def test_a_malformed_address_is_a_wrong_call(address):
    with pytest.raises(UsageError, match="HOST:PORT"):
        Client(address)


def test_a_model_file_is_refused_with_the_way_out(shared_server, own_models):
    with (
        Client(shared_server.address) as client,
        pytest.raises(UnknownModelError, match="server's model folder"),
    ):
        client.classify(DIGITS, model=own_models / "letters.onnx")
