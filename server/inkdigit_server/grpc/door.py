"""Stands before every gRPC method: checks the token, and minds messages that are slow to arrive."""

import logging
from collections.abc import Callable, Mapping

import grpc

from inkdigit_server.access import Access
from inkdigit_server.errors import UnauthenticatedError, UnavailableError
from inkdigit_server.grpc.conversation import Conversation
from inkdigit_server.grpc.core import Call
from inkdigit_server.grpc.methods import Method
from inkdigit_server.monitoring.origin import Origin
from inkdigit_server.service import Service
from inkdigit_server.settings import MAX_OPEN_STREAMS, Settings

log = logging.getLogger(__name__)

MAX_SLOW_UPLOADS = 128


class Door:
    def __init__(
        self, methods: Mapping[bytes, Method], service: Service, access: Access, settings: Settings
    ) -> None:
        self.logs_requests, self._traces = settings.log_requests, settings.traces
        self._methods, self._service, self._access = methods, service, access
        self._round = 0
        # The round in which each call last made progress.
        self._uploads: dict[Call, int] = {}
        self._streams: dict[Call, int] = {}
        self._uploaders: dict[Call, Conversation] = {}

    def admit(self, call: Call) -> None:
        method = self._methods.get(call.method)
        if method is None:
            call.finish(grpc.StatusCode.UNIMPLEMENTED, "There is no such method.")
            return
        conversation = Conversation(call, method, self)
        if self._traces and not method.probe:
            from inkdigit_server.monitoring.traces import grpc_span

            conversation.on_status = grpc_span(call.method.decode(), call.headers)
        if method.probe and self._access.needs_token:
            # Unread, since 130 KB from a stranger could inflate to the limit of a request.
            conversation.received(b"")
            return
        try:
            self._check_token(call)
            if method.streams and len(self._streams) >= MAX_OPEN_STREAMS:
                raise UnavailableError("The server is busy: too many open streams.")
        except (UnauthenticatedError, UnavailableError) as error:
            conversation.refuse(error)
        else:
            if method.streams:
                self._streams[call] = self._round
            else:
                self._uploads[call], self._uploaders[call] = self._round, conversation
            conversation.start()

    def heard(self, call: Call, method: Method) -> None:
        if method.streams:
            self._streams[call] = self._round
            # A stream may be open for days, and must not outlive its token.
            self._check_token(call)
        else:
            self.over(call)

    def over(self, call: Call) -> None:
        self._uploads.pop(call, None)
        self._uploaders.pop(call, None)
        self._streams.pop(call, None)

    def refused(self, origin: Origin, error: BaseException) -> None:
        self._service.refused(origin, error)

    def sweep(self, short_of_memory: bool) -> None:
        """End the longest-stalled uploads beyond the limit, or all stalled calls to free memory.

        Safe from another thread.
        """
        stalled = self._stalled(self._uploads)
        end: Callable[[Call], None]
        if short_of_memory:
            # A status might wait behind responses that nobody reads, and free nothing.
            end, reason = Call.cancel, "memory is short"
            stalled += self._stalled(self._streams)
        else:
            end, reason = self._turn_away, "there are too many"
            stalled = stalled[:-MAX_SLOW_UPLOADS]
        self._round += 1
        for call in stalled:
            end(call)
        if stalled:
            log.warning("Ended %d slow uploads, because %s.", len(stalled), reason)

    def _turn_away(self, call: Call) -> None:
        def refuse() -> None:
            if conversation := self._uploaders.pop(call, None):
                conversation.refuse(UnavailableError("The server is busy: too many slow uploads."))

        call.soon(refuse)

    def _stalled(self, calls: dict[Call, int]) -> list[Call]:
        return [call for call, last in calls.copy().items() if last < self._round]

    def _check_token(self, call: Call) -> None:
        self._access.check(call.headers.get("authorization"))
