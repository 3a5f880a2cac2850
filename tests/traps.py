"""Images that crash or hold up the worker process that reads them, for as long as a test likes.

Pass `traps.env` to a server, or call `traps.install` before an embedded client starts workers.
"""

import json
import os
import sys
from pathlib import Path

from tests.serving import wait_until

CRASH = b"crash"

_SITECUSTOMIZE = """
import json, os, pathlib, sys, time

if "inkdigit_engine.work.worker_main" in sys.orig_argv:
    from inkdigit_engine.classifier import Classifier

    folder = pathlib.Path(__file__).parent
    classify = Classifier.classify

    def trapped(self, images, *arguments):
        with (folder / "batches").open("a") as log:
            print(json.dumps({"pid": os.getpid(), "images": len(images)}), file=log)
        for image in images:
            if image == b"crash":
                os._exit(139)
            if image.startswith(b"hold "):
                gate = folder / image[5:13].decode()
                gate.with_suffix(".held").write_text(str(os.getpid()))
                while not gate.with_suffix(".released").exists():
                    time.sleep(0.01)
        return classify(self, images, *arguments)

    Classifier.classify = trapped
"""


class Traps:
    def __init__(self, folder):
        self.folder = folder
        (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        (folder / "batches").touch()
        self.env = {"PYTHONPATH": str(folder)}

    def install(self, monkeypatch):
        monkeypatch.setattr(sys, "path", [str(self.folder), *sys.path])

    def gate(self):
        return Gate(self.folder / os.urandom(4).hex())

    def batches(self):
        """Return the `pid` and the number of `images` of every batch so far."""
        return [json.loads(line) for line in (self.folder / "batches").read_text().splitlines()]


class Gate:
    """A worker that is given `image` waits until `release`, and then finds it unreadable."""

    def __init__(self, path: Path):
        self._held, self._released = path.with_suffix(".held"), path.with_suffix(".released")
        self.image = b"hold " + path.name.encode()

    def wait_until_held(self):
        """Return the id of the process that is held."""
        return int(wait_until(lambda: self._held.exists() and self._held.read_text()))

    def release(self):
        self._released.touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()
