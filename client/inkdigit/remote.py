"""The engine on one or more servers."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from inkdigit.calls import CALLS
from inkdigit.connection import Connection
from inkdigit.errors import CLOSED, UsageError
from inkdigit.replies import to_model_list
from inkdigit.versions import check_version, name_and_version
from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.result import Failure, ModelInfo
from inkdigit_engine.work.items import Answer, Item, answer_items
from inkdigit_engine.work.listing import Limits, ModelList
from inkdigit_engine.work.questions import Question
from inkdigit_proto.v1 import inkdigit_pb2 as pb

# Threads start only as calls need them.
_MOST_CALLS = 1024


class Remote:
    def __init__(self, connection: Connection, workers: int | None) -> None:
        self._connection, self._workers = connection, workers
        self._threads = ThreadPoolExecutor(_MOST_CALLS, thread_name_prefix="inkdigit")
        self._listing: ModelList | None = None

    @property
    def workers(self) -> int:
        return self._workers or (self._listing or self.models()).workers * self._connection.servers

    @property
    def limits(self) -> Limits:
        return (self._listing or self.models()).limits

    def models(self) -> ModelList:
        reply = self._connection.call("ListModels", pb.ListModelsRequest())
        self._listing = listing = to_model_list(reply)
        return listing

    def model_info(self, model: str, lines: bool) -> ModelInfo:
        """Always asks, since a server's models change. Of several, any one may have it."""
        name, version = _served_name(model)
        info = None
        for reply in self._connection.replies("ListModels", pb.ListModelsRequest()):
            self._listing = listing = to_model_list(reply)
            info = _find(listing, name, lines) or info
            if info and version in ("", info.version):
                break
        if info:
            return check_version(info, version)
        known = ", ".join(info.name for info in _offered(listing, lines))
        raise UnknownModelError(f"The server has no model named {name!r}. Its models: {known}.")

    def resolve(self, model: str, lines: bool) -> str:
        # A server may still answer for a version that it no longer lists.
        if _served_name(model)[1]:
            return model
        # By name, so that a restart with another default can't change a job's model.
        return (self._known(model, lines) or self.model_info(model, lines)).name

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

    def warm_up(self) -> None:
        """A server's workers are always running."""

    def close(self) -> None:
        self._connection.close()
        self._threads.shutdown(cancel_futures=True)

    def _known(self, name: str, lines: bool) -> ModelInfo | None:
        return _find(self._listing, name, lines) if self._listing else None

    def _ask(self, model: str, question: Question[Answer], items: Sequence[Item]) -> list[Answer]:
        (name, version), call = name_and_version(model), CALLS[type(question)]

        def send(images: list[bytes]) -> list[Answer]:
            request = call.request(question)
            request.model, request.model_version = name, version
            add = request.images.add
            for image in images:
                add().content = image
            return call.answers(self._connection.call(call.method, request))

        def failed(failure: Failure) -> Answer:
            known = self._known(model, question.needs_lines)
            return question.failed(failure, known or ModelInfo(name, version, (), False))

        return answer_items(items, send, failed)


def _served_name(model: str) -> tuple[str, str]:
    name, version = name_and_version(model)
    if name.lower().endswith(".onnx"):
        raise UnknownModelError(
            f"{name} is a file, but a server takes a model's name. "
            "Copy the file into the server's model folder, or work without the server."
        )
    return name, version


def _offered(listing: ModelList, lines: bool) -> tuple[ModelInfo, ...]:
    return listing.readers if lines else listing.models


def _find(listing: ModelList, model: str, lines: bool) -> ModelInfo | None:
    name = model or listing.default
    return next((info for info in _offered(listing, lines) if info.name == name), None)
