"""From the engine's types to the API's messages."""

from collections.abc import Sequence

from msgspec.structs import asdict

from inkdigit_engine.result import Cause, Result, Status
from inkdigit_engine.work.listing import ModelList
from inkdigit_proto.v1 import inkdigit_pb2 as pb

_STATUSES = {status: pb.Status.Value(f"STATUS_{status.name}") for status in Status}
_CAUSES = {cause: pb.Cause.Value(f"CAUSE_{cause.name}") for cause in Cause}


def classify_response(results: Sequence[Result], ids: Sequence[str]) -> pb.ClassifyResponse:
    response = pb.ClassifyResponse()
    add = response.results.add
    for result, id_ in zip(results, ids, strict=True):
        message = add(
            id=id_,
            status=_STATUSES[result.status],
            label=result.label,
            value=result.value,
            confidence=result.confidence,
            model=result.model,
            model_version=result.model_version,
        )
        if box := result.box:
            to = message.box
            to.left, to.top, to.width, to.height = box.left, box.top, box.width, box.height
        for other in result.runners_up:
            message.runners_up.add(**asdict(other))
        if error := result.error:
            message.error.cause, message.error.message = _CAUSES[error.cause], error.message
    return response


def list_models_response(listing: ModelList) -> pb.ListModelsResponse:
    return pb.ListModelsResponse(
        models=[pb.ModelInfo(**asdict(info)) for info in listing.models],
        default_model=listing.default,
        limits=pb.Limits(**asdict(listing.limits)),
        workers=listing.workers,
    )
