"""The engine on a server."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from inkdigit.connection import Connection
from inkdigit.errors import CLOSED, UsageError
from inkdigit.replies import to_model_list, to_results
from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.result import ModelInfo, Result
from inkdigit_engine.work.items import Item, classify_items
from inkdigit_engine.work.listing import Limits, ModelList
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

    def model_info(self, model: str) -> ModelInfo:
        if self._listing and (info := _find(self._listing, model)):
            return info
        if model.lower().endswith(".onnx"):
            raise UnknownModelError(
                f"{model} is a file, but a server takes a model's name. "
                "Copy the file into the server's model folder, or work without the server."
            )
        listing = self.models()
        if info := _find(listing, model):
            return info
        known = ", ".join(info.name for info in listing.models)
        raise UnknownModelError(f"The server has no model named {model!r}. Its models: {known}.")

    def submit(
        self, model: str, runners_up: int, items: Sequence[Item], *, inline: bool = False
    ) -> Future[list[Result]]:
        if not inline:
            try:
                return self._threads.submit(self._classify, model, runners_up, items)
            except RuntimeError:
                raise UsageError(CLOSED) from None
        future: Future[list[Result]] = Future()
        future.set_result(self._classify(model, runners_up, items))
        return future

    def close(self) -> None:
        self._connection.close()
        self._threads.shutdown(cancel_futures=True)

    def _classify(self, model: str, runners_up: int, items: Sequence[Item]) -> list[Result]:
        info = self.model_info(model)

        def send(images: list[bytes]) -> list[Result]:
            # Always by name, so that a restart with another default can't change a job's model.
            request = pb.ClassifyRequest(model=info.name, runners_up=runners_up)
            add = request.images.add
            for image in images:
                add().content = image
            return to_results(self._connection.call(self._connection.stub.Classify, request))

        return classify_items(items, info, send)


def _find(listing: ModelList, model: str) -> ModelInfo | None:
    name = model or listing.default
    return next((info for info in listing.models if info.name == name), None)
