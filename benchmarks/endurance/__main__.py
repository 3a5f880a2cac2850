"""Puts a server through overload, crashes and bad input on loopback. Linux only.

python -m benchmarks.endurance [ROW]...

Each row prints its figures, and the command fails if a row misses its target.
"""

import subprocess
import sys

import click

from benchmarks.endurance import calm, flood, kills, neighbours, volume


def ray(scale: float) -> str:
    """Ray keeps state in its process, so this row has one of its own."""
    command = [sys.executable, "-m", "benchmarks.ray_failure", f"--files={round(300_000 * scale)}"]
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if run.returncode:
        raise click.ClickException(run.stdout)
    return run.stdout.strip()


ROWS = {
    "flood-grpc": flood.over_grpc,
    "flood-http": flood.over_http,
    "million": volume.million,
    "kill-worker": kills.worker,
    "kill-server": kills.server,
    "kill-ray-node": ray,
    "swaps": calm.swaps,
    "photos": neighbours.photos,
    "stalls": neighbours.stalls,
    "damaged": volume.damaged,
    "idle": calm.idle,
}


@click.command(help=__doc__)
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    help="Multiplies each count and duration.",
)
def main(rows: tuple[str, ...], scale: float) -> None:
    missed = []
    for name in rows or ROWS:
        try:
            click.echo(f"{name}: {ROWS[name](scale)}")
        except click.ClickException as error:
            click.echo(f"{name}: MISSED. {error.message}")
            missed.append(name)
    if missed:
        raise click.ClickException(f"Missed: {', '.join(missed)}.")


main()
