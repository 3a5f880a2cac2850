"""Small requests, beside a client that sends photos or stalls."""

import queue
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import numpy as np
from PIL import Image

from benchmarks.endurance import rig
from inkdigit_proto.v1.inkdigit_pb2 import ClassifyRequest
from inkdigit_proto.v1.inkdigit_pb2_grpc import InkdigitStub
from tests.drawing import draw_digit, encode
from tests.server.calls import DIGITS, labels, request
from tests.serving import Server

_PHOTOS_IN_FLIGHT = 16
_STALLED_STREAMS = 100
_UPLOAD_MIB = 100
_UPLOADS = 40
_MOST_MIB = 2500


def photos(scale: float) -> str:
    grain = np.random.default_rng(0).normal(0, 6, (3000, 4000))
    paper = np.pad(draw_digit(7, 3000), [(0, 0), (500, 500)], constant_values=255) * 0.8 + grain
    photo = encode(Image.fromarray(paper.clip(0, 255).astype(np.uint8)).convert("RGB"), "JPEG")
    with rig.pinned_server() as server, ExitStack() as stack:
        alone = _small_requests(server, 1)
        send = partial(rig.stub_for(server).Classify, request(photo), timeout=120)
        sent = [stack.enter_context(rig.repeating(send)) for _ in range(_PHOTOS_IN_FLIGHT)]
        beside = _small_requests(server, 20 * scale)
    read = [labels(reply) for replies in sent for reply in replies]
    return rig.verdict(
        f"Alone: {rig.latency(alone)}. Beside {_PHOTOS_IN_FLIGHT} photos of 12 MP in flight: "
        f"{rig.latency(beside)}, while {len(read)} photos were read.",
        the_photos_are_read=read == [["7"]] * len(read),
        small_requests_keep_flowing=max(beside) < 1,
    )


def stalls(scale: float) -> str:
    silence: queue.Queue[None] = queue.Queue()
    large = request(bytes(_UPLOAD_MIB * 2**20))
    with rig.pinned_server() as server, rig.repeating(partial(rig.weigh, server), 0.05) as mib:
        stub = rig.stub_for(server)
        # Streams that send nothing, and one that sends without ever reading a reply.
        streams = [stub.ClassifyStream(iter(silence.get, None)) for _ in range(_STALLED_STREAMS)]
        streams.append(stub.ClassifyStream(iter(lambda: request(*[b""] * 200), None)))
        beside = _small_requests(server, 5 * scale)
        with ExitStack() as stack:
            for _ in range(uploads := round(_UPLOADS * min(1, scale * 2))):
                stack.enter_context(_stalled_upload(server, large))
                beside += _small_requests(server, 0.1)
        # Once the stalled calls are gone, an idle stream must be left in peace.
        time.sleep(1)
        streams.append(last := stub.ClassifyStream(iter(silence.get, None)))
        time.sleep(1)
        recovered = last.is_active()
        for stream in streams:
            stream.cancel()
            silence.put(None)
    return rig.verdict(
        f"Beside {_STALLED_STREAMS + 1} stalled streams and {uploads} uploads that stall after "
        f"{_UPLOAD_MIB} MiB: {rig.latency(beside)}. Memory: at most {max(mib):,.0f} MiB.",
        small_requests_keep_flowing=max(beside) < 1,
        memory_is_bounded=max(mib) < _MOST_MIB,
        it_recovers=recovered,
    )


def _small_requests(server: Server, seconds: float) -> list[float]:
    stub, asked = rig.stub_for(server), request(DIGITS[3])

    def call() -> None:
        rig.verdict("", the_answer_is_right=labels(stub.Classify(asked, timeout=30)) == ["3"])

    call()
    with rig.repeating(partial(rig.timed, call), 0.002) as times:
        time.sleep(seconds)
    return times


@contextmanager
def _stalled_upload(server: Server, large: ClassifyRequest) -> Iterator[None]:
    """Pass a call to the server through a relay that stops just short of its end."""

    def relay(source: socket.socket, sink: socket.socket, most: float) -> None:
        with suppress(OSError):
            while most > 0 and (data := source.recv(2**16)):
                sink.sendall(data)
                most -= len(data)

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(("127.0.0.1", server.port)) as far,
        rig.channel_to(f"127.0.0.1:{listener.getsockname()[1]}") as channel,
    ):
        call = InkdigitStub(channel).Classify.future(large)
        with listener.accept()[0] as near:
            threading.Thread(target=relay, args=[far, near, float("inf")], daemon=True).start()
            near.settimeout(1)
            relay(near, far, (_UPLOAD_MIB - 1) * 2**20)
            # Frees our copy. The server does not hear of it, and is left waiting.
            call.cancel()
            channel.close()
            del call
            yield
            with suppress(OSError):
                far.shutdown(socket.SHUT_RDWR)
