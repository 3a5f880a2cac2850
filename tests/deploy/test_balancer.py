"""The real HAProxy with its committed file, in front of real servers that it finds by DNS."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from types import SimpleNamespace

import grpc
import numpy as np
import pytest
from dnslib import QTYPE, RR, A
from dnslib.server import DNSLogger, DNSServer
from PIL import Image

from inkdigit import Client
from inkdigit.channels import channel_options
from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from tests.deploy.files import DEPLOY, compose_service, free_ports, process, program
from tests.drawing import draw_digit, encode
from tests.server.http.talking import ask, metric
from tests.serving import PATIENCE, linux_only, running_server, wait_until

pytestmark = linux_only

SEVEN = encode(draw_digit(7))


class Cluster:
    """Every member has the same two ports, on a loopback address of its own."""

    def __init__(self):
        self.grpc_port, self.http_port = free_ports()
        self.address = f"127.0.0.1:{self.grpc_port}"
        self.url = f"http://127.0.0.1:{self.http_port}"
        self.hosts = []
        self._numbers = count(2)

    def resolve(self, request, _):
        reply = request.reply()
        for host in self.hosts if request.q.qtype == QTYPE.A else ():
            reply.add_answer(RR(request.q.qname, rdata=A(host)))
        return reply

    @contextmanager
    def replica(self):
        host = f"127.0.0.{next(self._numbers)}"
        options = ("--host", host, "--http-port", self.http_port)
        environment = compose_service("replica")["environment"]
        with running_server(*options, port=self.grpc_port, env=environment) as server:
            self.hosts.append(host)
            yield server
        self.hosts.remove(host)


@pytest.fixture(scope="module")
def balanced(tmp_path_factory):
    haproxy, cluster = program("haproxy"), Cluster()
    dns = DNSServer(cluster, "127.0.0.1", 0, logger=DNSLogger("-request,-reply"))
    dns.start_thread()
    environment = compose_service("balancer")["environment"] | {
        "NAMESERVER": f"127.0.0.1:{dns.server.server_address[1]}",
        "LISTEN": "127.0.0.1",
        "GRPC_PORT": str(cluster.grpc_port),
        "HTTP_PORT": str(cluster.http_port),
    }
    with ExitStack() as stack:
        stack.callback(dns.stop)
        servers = [stack.enter_context(cluster.replica()) for _ in range(2)]
        command = (haproxy, "-f", DEPLOY / "haproxy.cfg")
        log = tmp_path_factory.mktemp("haproxy") / "log"
        output = stack.enter_context(log.open("wb"))
        stack.enter_context(process(*command, env=os.environ | environment, stdout=output))
        channel = grpc.insecure_channel(cluster.address, channel_options("127.0.0.1"))
        stub = InkdigitStub(stack.enter_context(channel))
        for server in servers:
            wait_for_calls(stub, server)
        yield SimpleNamespace(cluster=cluster, servers=servers, stub=stub, log=log)


def classify(stub):
    """Call on a bare channel, which is one connection and retries nothing."""
    request = pb.ClassifyRequest(images=[pb.Image(content=SEVEN)])
    return stub.Classify(request, timeout=PATIENCE).results[0].label


def answered(server, face="grpc"):
    return metric(server, f'inkdigit_requests_total{{face="{face}",outcome="ok"}}')


def wait_for_calls(stub, server):
    def reached():
        with suppress(grpc.RpcError):
            classify(stub)
        return answered(server)

    wait_until(reached)


def test_calls_on_one_connection_are_shared_evenly(balanced):
    before = [answered(server) for server in balanced.servers]
    assert [classify(balanced.stub) for _ in range(40)] == ["7"] * 40
    shares = np.subtract([answered(server) for server in balanced.servers], before)
    assert shares.sum() == 40
    assert shares.min() >= 15


def test_every_server_passes_its_health_checks(balanced):
    def first_checks():
        found = re.findall(r"Health check for server (\S+) (\w+)", balanced.log.read_text())
        return len(dict(found)) == 4 and found

    assert {outcome for _, outcome in wait_until(first_checks)} == {"succeeded"}


def test_http_requests_reach_every_server(balanced):
    def reached_all():
        assert ask(balanced.cluster, "/v1/classify", SEVEN).labels == ["7"]
        return all(answered(server, "http") for server in balanced.servers)

    wait_until(lambda: ask(balanced.cluster, "/v2/health/ready").status == 200)
    wait_until(reached_all)


def test_client_gets_small_and_large_images_through(balanced):
    grain = np.random.default_rng(0).integers(0, 12, (2400, 2400), np.uint8)
    photo = encode(Image.fromarray(np.asarray(draw_digit(3, 2400)) // 2 + 60 + grain), "BMP")
    assert len(photo) > 4 * 2**20
    with Client(balanced.cluster.address) as client:
        labels = [result.label for result in client.classify([SEVEN] * 300 + [photo])]
    assert labels == ["7"] * 300 + ["3"]


def test_server_joins_and_leaves_with_no_failed_call(balanced):
    with (
        Client(balanced.cluster.address) as client,
        ThreadPoolExecutor(4) as callers,
        balanced.cluster.replica() as server,
    ):

        def call_until_it_has_gone():
            labels = set()
            while server.process.poll() is None:
                labels.add(client.classify_one(SEVEN).label)
            return labels

        calls = [callers.submit(call_until_it_has_gone) for _ in range(4)]
        wait_until(lambda: answered(server) > 20)
        server.process.terminate()
        assert [call.result() for call in calls] == [{"7"}] * 4
    assert [classify(balanced.stub) for _ in range(10)] == ["7"] * 10
