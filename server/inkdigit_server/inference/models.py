"""The models, as the protocol describes them and asks them."""

from collections.abc import Sequence
from concurrent.futures import Future
from importlib import metadata

from msgspec import Struct

from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.result import Result
from inkdigit_engine.work.questions import Classify
from inkdigit_server.errors import ModelVersionError
from inkdigit_server.inference.tensors import BYTES, INPUT, OUTPUTS
from inkdigit_server.monitoring.origin import Origin
from inkdigit_server.service import Service

_PLATFORM = "inkdigit"
_CLASSIFY = Classify()
# Clients written for Triton tend to name version 1. Ours are hashes, so it is free to mean "any".
_ANY_VERSION = "1"


class ServerMetadata(Struct):
    name: str
    version: str
    extensions: list[str]


class TensorMetadata(Struct):
    name: str
    datatype: str
    shape: list[int]


class ModelMetadata(Struct):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class TensorConfig(Struct):
    name: str
    data_type: str
    dims: list[int]


class ModelConfig(Struct):
    name: str
    platform: str
    max_batch_size: int
    input: list[TensorConfig]
    output: list[TensorConfig]


class IndexEntry(Struct):
    name: str
    version: str
    state: str


def server_metadata() -> ServerMetadata:
    extensions = ["binary_tensor_data", "model_configuration"]
    return ServerMetadata("inkdigit", metadata.version("inkdigit"), extensions)


def model_metadata(service: Service, name: str, version: str) -> ModelMetadata:
    info = service.model_info(name, _insisted(version))
    outputs = [TensorMetadata(key, output.datatype, [-1, 1]) for key, output in OUTPUTS.items()]
    inputs = [TensorMetadata(INPUT, BYTES, [-1, 1])]
    return ModelMetadata(info.name, [info.version], _PLATFORM, inputs, outputs)


def model_config(service: Service, name: str, version: str) -> ModelConfig:
    def configs(tensors: list[TensorMetadata]) -> list[TensorConfig]:
        return [
            TensorConfig(t.name, f"TYPE_{t.datatype.replace(BYTES, 'STRING')}", t.shape[1:])
            for t in tensors
        ]

    model, most = model_metadata(service, name, version), service.listing.limits.max_request_images
    return ModelConfig(model.name, _PLATFORM, most, configs(model.inputs), configs(model.outputs))


def model_ready(service: Service, name: str, version: str) -> bool:
    try:
        service.model_info(name, _insisted(version))
    except (UnknownModelError, ModelVersionError):
        return False
    return service.ready


def repository_index(service: Service) -> list[IndexEntry]:
    return [IndexEntry(info.name, info.version, "READY") for info in service.listing.models]


def infer(
    service: Service, images: Sequence[bytes], name: str, version: str, origin: Origin
) -> Future[list[Result]]:
    return service.ask(images, name, _CLASSIFY, origin, version=_insisted(version))


def answered_by(service: Service, results: Sequence[Result], name: str) -> tuple[str, str]:
    """Return the name and version of the model, which may have been replaced since."""
    if results:
        return results[0].model, results[0].model_version
    info = service.model_info(name)
    return info.name, info.version


def _insisted(version: str) -> str:
    return "" if version == _ANY_VERSION else version
