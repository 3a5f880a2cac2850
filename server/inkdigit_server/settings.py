"""The server's defaults and fixed limits. Light to import, so that `--help` is quick."""

DEFAULT_HOST = "127.0.0.1"
DEFAULT_QUEUE_MIB = 512
DEFAULT_GRACE_SECONDS = 25.0
"""Within the 30 seconds that Kubernetes allows between SIGTERM and SIGKILL."""

MAX_QUEUED_REQUESTS = 512
MAX_OPEN_STREAMS = 256
MAX_EXPLAINED_IMAGES = 4
"""In one request: an answer is up to a few megabytes, however small its image."""
