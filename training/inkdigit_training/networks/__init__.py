"""The networks that can be trained.

Each module here is one network, offered under the module's name with `-` for `_`. It defines:

- `build(classes, **arguments)`, which returns a module from a batch of tiles to logits;
- optionally `INPUT`, a `model_file.Input`, if it wants other tiles than 28x28 ink;
- optionally `SCHEDULE`, a `fitting.Schedule`, if it is trained in a way of its own.

A user's own network is named `module:Class`. The class takes the place of `build`, and may have
`INPUT` and `SCHEDULE` as attributes.
"""

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from inkdigit_engine.model_file import Input, Network
from inkdigit_training.errors import NetworkError

if TYPE_CHECKING:
    from torch import nn

    from inkdigit_training.fitting import Schedule


@dataclass(frozen=True)
class Architecture:
    name: str
    build: Callable[..., "nn.Module"]
    input: Input
    schedule: "Schedule | None"
    """None leaves the schedule and the augmentation to the trainer."""

    def built(self, classes: int, **arguments: object) -> "nn.Module":
        """Call `build`. A user's class that takes no arguments has its classes fixed."""
        try:
            takes_classes = bool(inspect.signature(self.build).parameters)
            return self.build(classes, **arguments) if takes_classes else self.build()
        except TypeError as error:
            raise NetworkError(
                f"{self.name} can't be built from just the number of classes: {error}."
            ) from error


def network_names() -> list[str]:
    modules = [module.name for module in pkgutil.iter_modules(__path__)]
    return [name.replace("_", "-") for name in modules if not name.startswith("_")]


def find_architecture(name: str) -> Architecture:
    """Return the network that a user asked for. This runs their code if they named any."""
    if ":" not in name:
        return _built_in(name)
    # `python` looks in the current folder, but an installed command does not.
    if "" not in sys.path:
        sys.path.append("")
    try:
        build = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise NetworkError(
            f"{name} can't be imported: {error}. Give module:Class, with the module in the "
            "current folder or on PYTHONPATH."
        ) from None
    return _described(name, build, build)


def build_network(network: Network, classes: int) -> "nn.Module":
    """Build the network that a file names. Only our own are looked up: a file runs no code."""
    return _built_in(network.name).build(classes, **network.arguments)


def _built_in(name: str) -> Architecture:
    if name not in network_names():
        known = ", ".join(network_names())
        raise NetworkError(f"There is no network named {name!r}. The networks: {known}.")
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    return _described(name, module.build, module)


def _described(name: str, build: Callable[..., "nn.Module"], owner: object) -> Architecture:
    return Architecture(
        name, build, getattr(owner, "INPUT", Input()), getattr(owner, "SCHEDULE", None)
    )
