"""Regenerates the typed Python beside each .proto file, or checks that it is current."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import click

ROOT = Path(__file__).resolve().parent
GENERATED = "*_pb2*.py*"


def generate(folder: Path) -> None:
    protos = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.rglob("*.proto"))
    outputs = [f"--{kind}_out={folder}" for kind in ("python", "grpc_python", "mypy", "mypy_grpc")]
    # protoc looks for mypy-protobuf on PATH, which lacks it in an environment not activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    command = [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *protos]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"PATH": path}, check=True)


def generated_files(folder: Path) -> dict[Path, str]:
    return {
        path.relative_to(folder): path.read_text(encoding="utf-8")
        for path in folder.rglob(GENERATED)
        if path.suffix != ".pyc"
    }


@click.command(help=__doc__)
@click.option("--check", is_flag=True, help="Change nothing, and fail if any file is stale.")
def main(check: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder))
        fresh = generated_files(Path(folder))
    present = generated_files(ROOT)
    stale = sorted(name for name in fresh | present if fresh.get(name) != present.get(name))
    if check and stale:
        names = ", ".join(name.as_posix() for name in stale)
        raise click.ClickException(f"Stale: {names}. Run `python proto/generate.py`.")
    for name in stale:
        if name in fresh:
            (ROOT / name).write_text(fresh[name], encoding="utf-8", newline="\n")
        else:
            (ROOT / name).unlink()


if __name__ == "__main__":
    main()
