"""What the connections of one listener share: a clock, and a way to be woken."""

import asyncio
import time
from collections.abc import Callable
from email.utils import formatdate
from typing import Protocol

from inkdigit_server.http.exchange import Site
from inkdigit_server.inbox import Inbox


class Member(Protocol):
    def is_idle(self) -> bool: ...

    def expire(self) -> None:
        """Close if the deadline has passed."""

    def retire(self) -> None:
        """Close once the request in progress is answered."""

    def abort(self) -> None: ...


class Hub:
    def __init__(
        self, site: Site, loop: asyncio.AbstractEventLoop, patience: float, most_members: int
    ) -> None:
        self.site, self.patience = site, patience
        self.members: dict[Member, None] = {}
        """Oldest first."""
        self._loop, self._most_members = loop, most_members
        self._inbox = Inbox()
        self._tick()

    def join(self, member: Member) -> None:
        """When full, the oldest idle connection makes way, so silent ones keep nobody out."""
        self.members[member] = None
        if len(self.members) > self._most_members:
            leaving = next(each for each in self.members if each.is_idle())
            del self.members[leaving]
            leaving.abort()

    def call(self, function: Callable[[], None]) -> None:
        """Call on the loop, from any thread."""
        self._inbox.post(function, self._loop.call_soon_threadsafe)

    def _tick(self) -> None:
        # One coarse clock for all, since a timer costs a request as much as parsing it does.
        self.now = time.monotonic()
        self.date = formatdate(usegmt=True).encode()
        self._loop.call_later(self.patience / 20, self._tick)
        for member in list(self.members):
            member.expire()
