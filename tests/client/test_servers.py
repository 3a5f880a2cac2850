"""Several servers, and versions of a model."""

import itertools
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest

from inkdigit import Client, ModelVersionError, ServerUnavailableError
from inkdigit.addresses import Address, replicas
from tests.client.cli.running import COMMAND, column, inkdigit, read_rows, write_digits, write_file
from tests.server.calls import DIGITS
from tests.serving import relabelled_model, running_server, wait_until
from tests.traps import Traps

# Each fills a request of its own.
PADDING = bytes(2**18)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    return Traps(tmp_path_factory.mktemp("traps"))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Has another version of `letters` than the shared server's."""
    return relabelled_model(tmp_path_factory.mktemp("other") / "letters.onnx", "ABCDEFGHIJ").parent


@pytest.fixture(scope="module")
def other_server(models, traps):
    with running_server("--models", models, workers=2, env=traps.env) as server:
        yield server


def versioned(address, name="letters"):
    with Client(address) as client:
        return f"{name}@{client.model_info(name).version}"


def test_a_call_can_insist_on_a_version(either_client):
    version = either_client.model_info("letters").version
    assert either_client.classify_one(DIGITS[2], model=f"letters@{version}").label == "c"
    for call in (either_client.model_info, lambda model: either_client.read_one(b"", model=model)):
        with pytest.raises(ModelVersionError, match="0123456789ab"):
            call("letters@0123456789ab")


def test_servers_share_the_calls(shared_server, other_server):
    with Client([shared_server.address, other_server.address]) as client:
        labels = [client.classify_one(DIGITS[0], model="letters").label for _ in range(6)]
    assert sorted(labels) == list("AAAaaa")


def test_the_addresses_of_one_name_share_the_calls(shared_server, other_server, monkeypatch):
    # What gRPC's resolver would make of a name with two records.
    both, connect = f"ipv4:{shared_server.address},{other_server.address}", grpc.insecure_channel
    monkeypatch.setattr(grpc, "insecure_channel", lambda _, options: connect(both, options))
    with Client(shared_server.address) as client:
        wait_until(lambda: client.classify_one(DIGITS[0], model="letters").label == "A")
        wait_until(lambda: client.classify_one(DIGITS[0], model="letters").label == "a")
        labels = [client.classify_one(DIGITS[0], model="letters").label for _ in range(6)]
    assert sorted(labels) == list("AAAaaa")


def test_a_version_is_found_on_whichever_server_has_it(shared_server, other_server):
    with Client(f"{shared_server.address}, {other_server.address}") as client:
        for server, label in ((shared_server, "b"), (other_server, "B")):
            model = versioned(server.address)
            for _ in range(3):
                assert client.model_info(model).labels[1] == label
                assert client.classify_one(DIGITS[1], model=model).label == label


def test_one_client_keeps_every_worker_busy(other_server, traps):
    with Client(other_server.address) as client, ExitStack() as stack:
        gates = [stack.enter_context(traps.gate()) for _ in range(2)]
        results = client.classify([DIGITS[0] + PADDING, *(gate.image + PADDING for gate in gates)])
        assert next(results).value == 0
        assert len({gate.wait_until_held() for gate in gates}) == 2


@pytest.mark.parametrize("listening", [False, True])
def test_a_server_that_is_down_from_the_start_is_passed_over(shared_server, own_port, listening):
    sock, address = own_port
    if listening:
        sock.listen()
    with Client([address, shared_server.address], connect_timeout=1) as client:
        assert [client.classify_one(image).value for image in DIGITS] == list(range(10))


def test_when_no_server_answers_each_is_named(own_port):
    addresses = [own_port[1], own_port[1].replace("127.0.0.1", "localhost")]
    with (
        Client(addresses, connect_timeout=0.1) as client,
        pytest.raises(ServerUnavailableError) as error,
    ):
        client.models()
    assert all(address in str(error.value) for address in addresses)


def test_a_name_stands_for_as_many_servers_as_it_has_addresses_of_one_family(monkeypatch):
    found = [(socket.AF_INET, 1, 6, "", (f"127.0.0.{n}", 1)) for n in (1, 2, 2, 3)]
    found += [(socket.AF_INET6, 1, 6, "", ("::1", 1))]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
    assert replicas(Address("replicas", 1)) == 3


def held_folder(gate, count=40):
    """Return the paths of a folder whose run waits at its third file."""
    paths = write_digits({f"in/{number}.png": number % 10 for number in range(count)})
    for path in paths:
        write_file(path, (gate.image if path == paths[2] else Path(path).read_bytes()) + PADDING)
    return paths


def test_every_file_is_there_once_after_one_of_two_servers_is_killed(shared_server, traps):
    with traps.gate() as gate, running_server(env=traps.env) as doomed:
        paths = write_digits({f"in/{number}.png": number % 10 for number in range(40)})
        # Only the doomed server is held by these, and it is sure to get one of them.
        for path in paths[:10]:
            write_file(path, gate.image + PADDING)
        servers = f"{doomed.address},{shared_server.address}"
        with subprocess.Popen([*COMMAND, "classify", "in", "-o", "out.csv", "--server", servers]):
            gate.wait_until_held()
            doomed.process.kill()
    rows = read_rows("out.csv")
    assert column(rows, "path") == paths
    assert column(rows, "label") == [""] * 10 + list("0123456789" * 3)


def test_a_folder_run_keeps_its_version_when_the_model_is_swapped(other_server, models, traps):
    with traps.gate() as gate, Client(other_server.address) as client:
        held_folder(gate)
        relabelled_model(models / "swapped.onnx", "abcdefghij")
        wait_until(lambda: "swapped" in [model.name for model in client.models().models])
        arguments = "in", "-o", "out.csv", "-m", "swapped", "--server", other_server.address
        with subprocess.Popen([*COMMAND, "classify", *arguments]):
            gate.wait_until_held()
            relabelled_model(models / "swapped.onnx", "klmnopqrst")
            wait_until(lambda: client.model_info("swapped").labels[0] == "k")
            assert len(read_rows("out.csv")) <= 2
            gate.release()
    rows = read_rows("out.csv")
    assert "".join(column(rows, "label")) == "abdefghij" + "abcdefghij" * 3
    assert len(set(column(rows, "model_version"))) == 1


def test_a_folder_run_over_servers_that_differ_uses_one_version(shared_server, other_server):
    for number, image in zip(range(12), itertools.cycle(DIGITS)):
        write_file(f"in/{number}.png", image + PADDING)
    servers = {"INKDIGIT_SERVER": f"{shared_server.address},{other_server.address}"}
    inkdigit("classify", "in", "-m", "letters", "-o", "out.csv", env=servers)
    assert "".join(column(read_rows("out.csv"), "label")) == "abcdefghijab"
