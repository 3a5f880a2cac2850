"""Joins a Ray cluster, or starts one that is private to this run."""

import logging
import os
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from inkdigit.errors import ServerUnavailableError
from inkdigit_engine.cores import usable_cores

LOCAL = "local"
ADDRESS = re.compile(rf"{LOCAL}|auto|(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>\d{{1,5}})")

_CONNECT_SECONDS = 5

log = logging.getLogger(__name__)


@contextmanager
def joined(address: str, cores: int | None) -> Iterator[None]:
    """Ray reads its settings as it is imported, so nothing may import it before this."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == LOCAL:
        os.environ.update(private_environment())
    else:
        _check_reachable(address)
    from unittest import mock

    import ray

    with (
        # Ray tells of a lost node on standard output, where the results may be going.
        mock.patch("ray._private.worker.print_to_stdstream", _warn),
        # It records the command line, where a URL may hold a secret and a name may not be Unicode.
        mock.patch("ray._private.utils.get_entrypoint_name", return_value="inkdigit"),
    ):
        try:
            _connect(address, cores)
            yield
        finally:
            ray.shutdown()


def _warn(message: dict[str, Any], **_: Any) -> None:
    for line in message["lines"]:
        log.warning("Ray: %s", line)


def _connect(address: str, cores: int | None) -> None:
    import ray

    init = partial(ray.init, address, logging_level=logging.ERROR, log_to_driver=False)
    try:
        if address == LOCAL:
            with private_node(cores or usable_cores()) as settings:
                init(**settings)
        else:
            init()
    except (OSError, RuntimeError, ray.exceptions.RayError) as error:
        raise ServerUnavailableError(f"Can't use the Ray cluster ({address}): {error}") from None


def private_environment() -> dict[str, str]:
    """Return the variables of a cluster on loopback that reports nothing and admits nobody else."""
    return {
        "RAY_USAGE_STATS_ENABLED": "0",
        # Despite its name, this is what keeps Ray to loopback on Linux too.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


@contextmanager
def private_node(cores: int) -> Iterator[dict[str, Any]]:
    """Yield the settings of a node to start within the block."""
    from unittest import mock

    from ray._private.accelerators import get_all_accelerator_resource_names
    from ray._private.node import Node

    # Ray looks for each kind of accelerator whose number it is not told.
    none = dict.fromkeys(get_all_accelerator_resource_names() - {"GPU"}, 0)
    # Even with the dashboard and usage reports off, Ray starts the dashboard's process, which
    # then calls the metadata services of three clouds. No setting prevents that.
    with mock.patch.object(Node, "start_api_server"):
        yield {"num_cpus": cores, "num_gpus": 0, "resources": none, "include_dashboard": False}


def _check_reachable(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    found = ADDRESS.fullmatch(address)
    if found and found["host"]:
        try:
            target = found["host"].strip("[]"), int(found["port"])
            socket.create_connection(target, _CONNECT_SECONDS).close()
        except (OSError, OverflowError) as error:
            raise ServerUnavailableError(
                f"There is no Ray cluster at {address}: {error}. Check the address of its head."
            ) from None
