"""The `inkdigit serve` command."""

import logging
from pathlib import Path

import click

from inkdigit_engine.cores import usable_cores
from inkdigit_engine.errors import UnknownModelError
from inkdigit_engine.shell.environment import MODEL_VARIABLE
from inkdigit_proto.transport import DEFAULT_PORT
from inkdigit_server.settings import DEFAULT_GRACE_SECONDS, DEFAULT_HOST, DEFAULT_QUEUE_MIB


@click.command(context_settings={"show_default": True})
@click.option(
    "--host",
    default=DEFAULT_HOST,
    help="The address to listen on. There is no TLS or login: anyone who can reach it can call.",
)
@click.option(
    "--grpc-port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    metavar="PORT",
    help="The port to listen on. 0 picks a free one, and logs it.",
)
@click.option(
    "--models",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A folder of .onnx models to serve beside the built-in ones.",
)
@click.option(
    "--default-model",
    envvar=MODEL_VARIABLE,
    show_envvar=True,
    metavar="NAME",
    help="The model for requests that name none.",
)
@click.option(
    "--workers",
    type=click.IntRange(1),
    default=usable_cores,
    show_default="one for each usable core",
    metavar="N",
    help="How many processes read images.",
)
@click.option(
    "--queue-mib",
    type=click.IntRange(1),
    default=DEFAULT_QUEUE_MIB,
    metavar="N",
    help="How many MiB of images to hold before answering that the server is busy.",
)
@click.option(
    "--grace",
    type=click.FloatRange(0),
    default=DEFAULT_GRACE_SECONDS,
    metavar="SECONDS",
    help="How long accepted requests may take after SIGTERM or Ctrl-C.",
)
def serve(
    host: str,
    grpc_port: int,
    models: Path | None,
    default_model: str | None,
    workers: int,
    queue_mib: int,
    grace: float,
) -> None:
    """Serve the models over gRPC."""
    from inkdigit_engine.catalog import Catalog
    from inkdigit_server.lifecycle import run

    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", force=True
    )
    try:
        run(
            Catalog(models, default_model),
            host=host,
            port=grpc_port,
            workers=workers,
            queue_bytes=queue_mib * 2**20,
            grace_seconds=grace,
        )
    except UnknownModelError as error:
        raise click.BadParameter(str(error), param_hint="--default-model") from None
