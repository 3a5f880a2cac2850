"""More connections than the process may have files."""

import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest
import trustme

from inkdigit import Client
from tests.server.calls import DIGITS
from tests.server.http.talking import ask, port_of
from tests.serving import SERVE, linux_only, running_server, wait_until

pytestmark = linux_only

LIMIT = 200
TOKEN = "a-token-for-the-tests"
BEARING = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("descriptors") / "tokens"
    tokens.write_text(TOKEN)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tests.serving.SERVE", ["prlimit", f"--nofile={LIMIT}", *SERVE])
        with running_server("--token-file", tokens) as server:
            yield server


@contextmanager
def silent_connections(port):
    with ExitStack() as stack:
        for _ in range(LIMIT + 50):
            stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        yield


def test_silent_http_connections_keep_nobody_out(server):
    with silent_connections(port_of(server)), Client(server.address, token=TOKEN) as client:
        assert ask(server, "/v1/classify", DIGITS[3], BEARING).labels == ["3"]
        assert client.classify_one(DIGITS[4]).label == "4"


def test_silent_grpc_connections_leave_room_to_replace_a_worker(server):
    with silent_connections(server.port):
        front = psutil.Process(server.process.pid)
        wait_until(lambda: front.num_fds() > LIMIT // 2)
        front.children()[0].kill()
        assert ask(server, "/v1/classify", DIGITS[3], BEARING).labels == ["3"]


def test_the_server_outlives_a_spell_with_no_descriptor(tmp_path):
    own = tmp_path / "server.pem"
    authority, tls = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
    authority.configure_trust(tls)
    with running_server("--tls-cert", own, "--tls-key", own) as server:
        front = psutil.Process(server.process.pid)
        soft, hard = front.rlimit(psutil.RLIMIT_NOFILE)
        front.rlimit(psutil.RLIMIT_NOFILE, (1, hard))
        server.wait_for_log("Too many open files")
        front.rlimit(psutil.RLIMIT_NOFILE, (soft, hard))
        assert ask(server, "/v1/classify", DIGITS[3], tls=tls).labels == ["3"]


def test_a_low_soft_limit_is_raised():
    script = "import inkdigit_server.descriptors as it; print(*it.most_connections())"
    command = ["prlimit", "--nofile=256:1000", sys.executable, "-c", script]
    assert subprocess.check_output(command, text=True).split() == ["500", "250"]
