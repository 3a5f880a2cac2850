"""A mosec server. A request is a MessagePack list of images, and its reply lists their digits."""

import os
from itertools import islice

from mosec import Server, Worker
from mosec.mixin import MsgpackMixin

from benchmarks.peers.hosted.readers import READER_VARIABLE, load_reader


class Reading(MsgpackMixin, Worker):
    def __init__(self) -> None:
        super().__init__()
        self._read = load_reader(os.environ[READER_VARIABLE])


class Unbatched(Reading):
    def forward(self, data: list[bytes]) -> list[int]:
        return self._read(data)


class Batched(Reading):
    def forward(self, data: list[list[bytes]]) -> list[list[int]]:
        values = iter(self._read([image for request in data for image in request]))
        return [list(islice(values, len(request))) for request in data]


if __name__ == "__main__":
    size = int(os.environ["PEER_BATCH"])
    server = Server()
    # One millisecond is the shortest wait that mosec has: 0 means its default of 10.
    server.append_worker(Batched if size > 1 else Unbatched, max_batch_size=size, max_wait_time=1)
    server.run()
