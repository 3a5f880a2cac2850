"""The engine on a server."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from inkdigit.calls import CALLS
from inkdigit.connection import Connection
from inkdigit.errors import CLOSED, UsageError
from inkdigit.replies import to_model_list
from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.result import ModelInfo
from inkdigit_engine.work.items import Answer, Item, answer_items
from inkdigit_engine.work.listing import Limits, ModelList
from inkdigit_engine.work.questions import Question
from inkdigit_proto.v1 import inkdigit_pb2 as pb

_MOST_CALLS = 128


class Remote:
    def __init__(
        self, address: str, timeout: float, connect_timeout: float, retry_for: float
    ) -> None:
        self._connection = Connection(address, timeout, connect_timeout, retry_for)
        self._threads = ThreadPoolExecutor(_MOST_CALLS, thread_name_prefix="inkdigit")
        self._listing: ModelList | None = None

    @property
    def workers(self) -> int:
        return (self._listing or self.models()).workers

    @property
    def limits(self) -> Limits:
        return (self._listing or self.models()).limits

    def models(self) -> ModelList:
        reply = self._connection.call(self._connection.stub.ListModels, pb.ListModelsRequest())
        self._listing = listing = to_model_list(reply)
        return listing

    def model_info(self, model: str, lines: bool) -> ModelInfo:
        if self._listing and (info := _find(self._listing, model, lines)):
            return info
        if model.lower().endswith(".onnx"):
            raise UnknownModelError(
                f"{model} is a file, but a server takes a model's name. "
                "Copy the file into the server's model folder, or work without the server."
            )
        listing = self.models()
        if info := _find(listing, model, lines):
            return info
        known = ", ".join(info.name for info in _offered(listing, lines))
        raise UnknownModelError(f"The server has no model named {model!r}. Its models: {known}.")

    def submit(
        self, model: str, question: Question[Answer], items: Sequence[Item], *, inline: bool = False
    ) -> Future[list[Answer]]:
        if not inline:
            try:
                return self._threads.submit(self._ask, model, question, items)
            except RuntimeError:
                raise UsageError(CLOSED) from None
        future: Future[list[Answer]] = Future()
        future.set_result(self._ask(model, question, items))
        return future

    def close(self) -> None:
        self._connection.close()
        self._threads.shutdown(cancel_futures=True)

    def _ask(self, model: str, question: Question[Answer], items: Sequence[Item]) -> list[Answer]:
        info, call = self.model_info(model, question.needs_lines), CALLS[type(question)]

        def send(images: list[bytes]) -> list[Answer]:
            request = call.request(question)
            # Always by name, so that a restart with another default can't change a job's model.
            request.model = info.name
            add = request.images.add
            for image in images:
                add().content = image
            method = getattr(self._connection.stub, call.method)
            return call.answers(self._connection.call(method, request))

        return answer_items(items, send, partial(question.failed, model=info))


def _offered(listing: ModelList, lines: bool) -> tuple[ModelInfo, ...]:
    return listing.readers if lines else listing.models


def _find(listing: ModelList, model: str, lines: bool) -> ModelInfo | None:
    name = model or listing.default
    return next((info for info in _offered(listing, lines) if info.name == name), None)
