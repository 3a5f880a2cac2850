"""Stands before every gRPC method: checks the token, and minds messages that are slow to arrive.

gRPC reads a unary request whole before its handler runs. So each method is served as one whose
request is a stream, which is the same on the wire: a stranger's message is then never read, and
a call whose message is still arriving can be ended.
"""

import logging
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any

import grpc

from inkdigit_server.access import Access
from inkdigit_server.errors import InvalidRequestError, UnauthenticatedError
from inkdigit_server.grpc.calls import Calls, header

log = logging.getLogger(__name__)

MAX_SLOW_UPLOADS = 128
_PROBES = (
    "/grpc.health.v1.Health/",
    "/inference.GRPCInferenceService/ServerLive",
    "/inference.GRPCInferenceService/ServerReady",
)


class Door(grpc.ServerInterceptor):
    def __init__(self, calls: Calls, access: Access) -> None:
        self._calls, self._access = calls, access
        self._handlers: dict[str, Any] = {}
        self._round = 0
        # The round in which each call last made progress.
        self._uploads: dict[grpc.ServicerContext, int] = {}
        self._streams: dict[grpc.ServicerContext, int] = {}

    def intercept_service(
        self, continuation: Callable[[Any], Any], handler_call_details: grpc.HandlerCallDetails
    ) -> Any:
        method = handler_call_details.method
        if method not in self._handlers:
            if (handler := continuation(handler_call_details)) is None:
                return None
            self._handlers[method] = self._minded(method, handler)
        return self._handlers[method]

    def sweep(self, short_of_memory: bool) -> None:
        """End the longest-stalled uploads beyond the limit, or all stalled calls to free memory.

        Their callers see CANCELLED, and retry.
        """
        stalled = self._stalled(self._uploads)
        if short_of_memory:
            stalled += self._stalled(self._streams)
        else:
            stalled = stalled[:-MAX_SLOW_UPLOADS]
        self._round += 1
        for context in stalled:
            context.cancel()
        if stalled:
            reason = "memory is short" if short_of_memory else "there are too many"
            log.warning("Ended %d slow uploads, because %s.", len(stalled), reason)

    def _stalled(self, calls: dict[grpc.ServicerContext, int]) -> list[grpc.ServicerContext]:
        return [context for context, last in calls.copy().items() if last < self._round]

    def _minded(self, method: str, handler: Any) -> Any:
        behaviour = (
            handler.unary_unary or handler.unary_stream or handler.stream_unary
        ) or handler.stream_stream
        receive = self._each if handler.request_streaming else self._only
        needs_token = self._access.needs_token
        open_probe = needs_token and method.startswith(_PROBES)
        face = "inference-grpc" if method.startswith("/inference.") else "grpc"

        @wraps(behaviour)
        def minded(requests: Iterator[Any], context: grpc.ServicerContext, *rest: Any) -> Any:
            if open_probe:
                # Unread, since 130 KB from a stranger could inflate to the limit of a request.
                return behaviour(handler.request_deserializer(b""), context, *rest)
            try:
                if needs_token:
                    self._access.check(token := header(context, "authorization"))
                    if handler.request_streaming:
                        requests = map(partial(self._still_allowed, token), requests)
                argument = receive(requests, context)
            except (UnauthenticatedError, InvalidRequestError) as error:
                self._calls.guard(context, face).abort(error)
            return behaviour(argument, context, *rest)

        make: Any = (
            grpc.stream_stream_rpc_method_handler
            if handler.response_streaming
            else grpc.stream_unary_rpc_method_handler
        )
        return make(minded, handler.request_deserializer, handler.response_serializer)

    def _still_allowed(self, token: str | None, request: Any) -> Any:
        """A stream may be open for days, and must not outlive its token."""
        self._access.check(token)
        return request

    def _only(self, requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
        self._uploads[context] = self._round
        try:
            return next(requests)
        except StopIteration:
            raise InvalidRequestError("The call has no readable request message.") from None
        finally:
            del self._uploads[context]

    def _each(self, requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
        try:
            self._streams[context] = self._round
            for request in requests:
                self._streams[context] = self._round
                yield request
                del request
        finally:
            del self._streams[context]
