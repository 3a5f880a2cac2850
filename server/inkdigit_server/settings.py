"""The server's settings and fixed limits. Light to import, so that `--help` is quick."""

from dataclasses import dataclass, field
from pathlib import Path

from inkdigit_engine.limits import MAX_IMAGE_SECONDS
from inkdigit_proto.transport import DEFAULT_PORT

MAX_QUEUED_REQUESTS = 512
MAX_OPEN_STREAMS = 256
MAX_EXPLAINED_IMAGES = 4
"""In one request: an answer is up to a few megabytes, however small its image."""


@dataclass(frozen=True)
class Settings:
    """A field for each option of `inkdigit serve`, which describes them."""

    host: str = "127.0.0.1"
    grpc_port: int = DEFAULT_PORT
    http_port: int = 8000
    http: bool = True
    models: Path | None = None
    default_model: str | None = None
    workers: int = 1
    queue_mib: int = 256
    image_seconds: float = MAX_IMAGE_SECONDS
    grace: float = 25.0
    """Within the 30 seconds that Kubernetes allows between SIGTERM and SIGKILL."""
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    token: str | None = field(default=None, repr=False)
    token_file: Path | None = None
    allow_anonymous: bool = False
    log_format: str = "text"
    log_requests: bool = False
    traces: bool = False
