"""HTTP clients for tests: an ordinary one, and a bare socket for what no client would send."""

import http.client
import json
import socket
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

import urllib3

from tests.serving import PATIENCE


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def labels(self):
        assert self.status == 200, self.body
        return [result["label"] for result in self.json["results"]]


def ask(server, path, body=None, headers=None, *, method=None, tls=None):
    address = urlsplit(server.url).netloc
    if tls:
        connection = http.client.HTTPSConnection(address, timeout=PATIENCE, context=tls)
    else:
        connection = http.client.HTTPConnection(address, timeout=PATIENCE)
    with closing(connection):
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())


def form(*fields):
    """Return the body and headers. A field is `(name, text)` or `(name, (filename, bytes))`."""
    body, content_type = urllib3.encode_multipart_formdata(fields)
    return body, {"Content-Type": content_type}


def head(length, *lines, path="/v1/classify"):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", *lines]
    lines.append("Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}")
    return "\r\n".join([*lines, "", ""]).encode()


class Wire:
    def __init__(self, connection):
        self.send = connection.sendall
        self.stream = connection.makefile("rb")

    def reply(self):
        status = int(self.stream.readline().split()[1])
        headers = http.client.parse_headers(self.stream)
        return Reply(status, headers, self.stream.read(int(headers.get("Content-Length", 0))))


@contextmanager
def wire(port):
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
        opened = Wire(connection)
        with opened.stream:
            yield opened


def port_of(server):
    return urlsplit(server.url).port


def metric(server, name):
    lines = ask(server, "/metrics").body.decode().splitlines()
    return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))
