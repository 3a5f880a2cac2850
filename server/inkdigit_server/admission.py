"""Bounds what the server holds: the requests that it has accepted, and those still arriving."""

import threading
from typing import Self

from inkdigit_server.errors import STOPPING, RequestTooLargeError, UnavailableError
from inkdigit_server.settings import MAX_QUEUED_REQUESTS

SMALL_BYTES = 2**18
"""Larger requests leave the last eighth of the room to those of up to this size."""

_BUSY = "The server is busy: its queue is full. Try again shortly."


class Room:
    """Safe to share between threads."""

    def __init__(self, most_bytes: int) -> None:
        self.bytes = self.requests = self.upload_bytes = 0
        self.open = True
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._emptied = threading.Condition(self._lock)

    def admit(self, size: int) -> None:
        with self._lock:
            if not self.open:
                raise UnavailableError(STOPPING)
            share = 1 if size <= SMALL_BYTES else 7 / 8
            # An empty queue takes any request, or retrying a large one could never succeed.
            if self.requests and (
                self.bytes + size > self._most_bytes * share
                or self.requests >= MAX_QUEUED_REQUESTS * share
            ):
                raise UnavailableError(_BUSY)
            self.bytes += size
            self.requests += 1

    def release(self, size: int) -> None:
        with self._lock:
            self.bytes -= size
            self.requests -= 1
            if not self.open:
                self._emptied.notify_all()

    def admit_upload(self, held: int, more: int) -> None:
        """Uploads have room of their own, so that stalled ones can't fill the queue."""
        with self._lock:
            share = 1 if held + more <= SMALL_BYTES else 7 / 8
            if self.upload_bytes > held and self.upload_bytes + more > self._most_bytes * share:
                raise UnavailableError(_BUSY)
            self.upload_bytes += more

    def release_upload(self, size: int) -> None:
        with self._lock:
            self.upload_bytes -= size

    def drain(self, seconds: float) -> bool:
        """Refuse new requests, and return whether the accepted ones finished in time."""
        with self._lock:
            self.open = False
            return self._emptied.wait_for(lambda: not self.requests, seconds)


class Upload:
    """The room taken by one request's body while it arrives. Leaving the block frees it."""

    def __init__(self, room: Room, most_bytes: int) -> None:
        self._room, self._most_bytes, self._held = room, most_bytes, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._room.release_upload(self._held)
        self._held = 0

    def check(self, size: int) -> None:
        """Raise if a body of this size could never be accepted. It takes no room."""
        if size > self._most_bytes:
            raise RequestTooLargeError(
                f"The request is over the limit of {self._most_bytes // 2**20} MiB. "
                "Split the request."
            )

    def add(self, size: int) -> None:
        """Take room for bytes that have arrived, or raise."""
        self.check(self._held + size)
        self._room.admit_upload(self._held, size)
        self._held += size
