"""The `inkdigit.v1.Inkdigit` service: a thin face on the core."""

from functools import partial
from typing import Any

from inkdigit_proto.v1 import inkdigit_pb2 as pb
from inkdigit_server.grpc.messages import CLASSIFY, EXPLAIN, READ, Kind, list_models_response
from inkdigit_server.grpc.methods import Later, Method, of_service
from inkdigit_server.monitoring.origin import Origin
from inkdigit_server.service import Service

SERVICE_NAME: str = pb.DESCRIPTOR.services_by_name["Inkdigit"].full_name


def methods(service: Service) -> dict[bytes, Method]:
    classify, read, explain = (partial(_ask, service, kind) for kind in (CLASSIFY, READ, EXPLAIN))
    return of_service(
        SERVICE_NAME,
        {
            "Classify": Method(pb.ClassifyRequest, classify),
            "ClassifyStream": Method(pb.ClassifyRequest, classify, streams=True),
            "Read": Method(pb.ReadRequest, read),
            "ReadStream": Method(pb.ReadRequest, read, streams=True),
            "Explain": Method(pb.ExplainRequest, explain),
            "ListModels": Method(
                pb.ListModelsRequest, lambda *_: [list_models_response(service.listing)]
            ),
        },
    )


def _ask(service: Service, kind: Kind, request: Any, origin: Origin) -> list[Later]:
    images = request.images
    service.check_count(len(images))
    images = images[:]
    future = service.ask(
        [image.content for image in images],
        request.model,
        kind.question(request),
        origin,
        version=request.model_version,
    )
    return [Later(future, partial(kind.response, [image.id for image in images]))]
