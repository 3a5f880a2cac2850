"""`--ray [ADDRESS]`."""

import os
from itertools import pairwise

import click

from inkdigit.cluster.session import ADDRESS, LOCAL

_NO_ADDRESS = "--ray="


class JobCommand(click.Command):
    """`--ray` takes the next word only if it is an address, so `--ray photos` reads `photos`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = list(args)
        for place, (word, following) in enumerate(pairwise([*args, ""])):
            if word == "--":
                break
            is_address = ADDRESS.fullmatch(following) or following.startswith("ray://")
            if word == "--ray" and (not is_address or os.path.exists(following)):
                words[place] = _NO_ADDRESS
        return super().parse_args(ctx, words)


def parse_ray_address(text: str) -> str:
    address = text or os.environ.get("RAY_ADDRESS") or LOCAL
    if not ADDRESS.fullmatch(address):
        raise ValueError(
            f"{address!r} is not HOST:PORT, `auto` or `{LOCAL}`. Ray Data runs only on a node of "
            "the cluster: start the command there, for example with `ray job submit`."
        )
    return address
