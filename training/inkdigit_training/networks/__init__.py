"""The networks that can be trained.

Each module here is one network, offered under the module's name with `-` for `_`. It defines
`build(classes, **arguments)`, which returns a module from a batch of tiles to logits.
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING

from inkdigit_engine.errors import InkdigitError
from inkdigit_engine.model_file import Network

if TYPE_CHECKING:
    from torch import nn


def network_names() -> list[str]:
    modules = [module.name for module in pkgutil.iter_modules(__path__)]
    return [name.replace("_", "-") for name in modules if not name.startswith("_")]


def build_network(network: Network, classes: int) -> "nn.Module":
    if network.name not in network_names():
        known = ", ".join(network_names())
        raise InkdigitError(f"There is no network named {network.name!r}. The networks: {known}.")
    module = importlib.import_module(f"{__name__}.{network.name.replace('-', '_')}")
    built: nn.Module = module.build(classes, **network.arguments)
    return built
