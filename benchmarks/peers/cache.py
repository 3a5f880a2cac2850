"""The peers' virtual environments and the baseline's network, each made once."""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import version
from pathlib import Path

import click
import platformdirs

PEER_VERSIONS = {"nvidia-pytriton": "0.7.0", "mosec": "0.9.8"}
# Triton's Python backend is built for numpy 1, and garbles tensors under numpy 2.
_NEEDS = {"nvidia-pytriton": ["numpy<2"], "mosec": [f"numpy=={version('numpy')}", "msgpack"]}
CACHE_OPTION = click.option(
    "--cache",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path(os.environ.get("INKDIGIT_CACHE") or platformdirs.user_cache_dir("inkdigit", False))
    / "peers",
    help="For the peers' environments and network. By default, in the user's cache folder.",
)


def site_packages(environment: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))


def peer_environment(cache: Path, package: str) -> Path:
    """Return an environment with the peer, and with our own versions of what the baseline needs."""
    peer = f"{package}=={PEER_VERSIONS[package]}"
    libraries = [*_NEEDS[package], *(f"{n}=={version(n)}" for n in ("onnxruntime", "pillow"))]
    key = hashlib.sha256(repr((sys.version, peer, libraries)).encode()).hexdigest()[:8]
    folder = cache / f"{package}-{key}"
    if not (folder / "complete").exists():
        click.echo(f"Installing {peer} into {folder}", err=True)
        venv.create(folder, clear=True, with_pip=True, symlinks=True)
        install = [str(folder / "bin/python"), "-m", "pip", "install", "--quiet"]
        subprocess.run([*install, *libraries], check=True)
        # Only Triton's server is used, so its Python wrapper's many requirements are left out.
        alone = ["--no-deps"] if package == "nvidia-pytriton" else []
        subprocess.run([*install, *alone, peer], check=True)
        (folder / "complete").touch()
    return folder


def triton_home(environment: Path) -> Path:
    """Return the folder of Triton's server, with the Python backend set up for this Python."""
    home = site_packages(environment) / "pytriton/tritonserver"
    stub = home / "backends/python/triton_python_backend_stub"
    if not stub.exists():
        shutil.copy(
            home / "python_backend_stubs" / sysconfig.get_python_version() / stub.name, stub
        )
    return home


def baseline_network(cache: Path, data: Path) -> Path:
    path = cache / "bhdr.onnx"
    if not path.exists():
        from benchmarks.peers.network import trained_baseline

        click.echo("Training the baseline's network on MNIST", err=True)
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(trained_baseline(data / "trainable/mnist"))
        partial.replace(path)
    return path
