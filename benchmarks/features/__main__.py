"""Times each feature on a small job and on one ten times as large, with all cores.

python -m benchmarks.features --data DATA [PART]...
"""

import tempfile
from pathlib import Path

import click

from benchmarks.features import calls, commands, formats
from benchmarks.peers.images import DATA_OPTION

PARTS = {"formats": formats.rows, "calls": calls.rows, "commands": commands.rows}


@click.command(help=__doc__)
@DATA_OPTION
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(data: Path, parts: tuple[str, ...]) -> None:
    for name in parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            rows = PARTS[name](data, Path(scratch))
            header = next(rows)
            click.echo(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
            for row in rows:
                click.echo(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
