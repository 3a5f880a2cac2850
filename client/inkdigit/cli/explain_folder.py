"""Writes an explanation into a folder, where it replaces an earlier one and nothing else."""

import os
import re
from pathlib import Path

from inkdigit.cli.exits import CommandError
from inkdigit_engine.explanation import Explanation
from inkdigit_engine.shell.explanation_page import SIGNATURE, page_of
from inkdigit_engine.shell.files import explaining

PAGE = "index.html"
# The page ends with the names of its pictures, so that the next run knows which files are ours.
_LISTED = re.compile(rb"^<!-- ([a-z0-9-]+\.png) -->$", re.MULTILINE)


def write_folder(folder: Path, explanation: Explanation, image: Path) -> Path:
    """Return the path of the page."""
    pictures = _pictures(explanation)
    page = page_of(explanation, image.name) + "".join(f"<!-- {name} -->\n" for name in pictures)
    # The page goes first: pictures left by an interrupted run are then known to be ours.
    contents = {PAGE: page.encode()} | pictures
    with explaining(folder):
        folder.mkdir(parents=True, exist_ok=True)
        earlier = [path for path in _earlier_files(folder) if path.resolve() != image.resolve()]
        for path in (folder / name for name in contents):
            if os.path.lexists(path) and path not in earlier:
                raise CommandError(f"{path} would be overwritten. Choose another folder with -o.")
        for path in earlier:
            path.unlink(missing_ok=True)
        for name, content in contents.items():
            (folder / name).write_bytes(content)
    return folder / PAGE


def _pictures(explanation: Explanation) -> dict[str, bytes]:
    groups = {
        "1-step": [(step.name, step.png) for step in explanation.steps],
        "2-strokes": [(stage.name, stage.png) for stage in explanation.strokes],
        "3-layer": [("-".join(layer.operations[:1]), layer.png) for layer in explanation.layers],
    }
    return {
        f"{prefix}-{number:0{len(str(len(group)))}}-{_plain(name)}.png": png
        for prefix, group in groups.items()
        for number, (name, png) in enumerate(group, 1)
        if png
    }


def _plain(name: str) -> str:
    # Names come from a model's file or a server, and must not become paths.
    return re.sub(r"[^a-z0-9]", "", name.lower())[:32]


def _earlier_files(folder: Path) -> list[Path]:
    page = folder / PAGE
    content = page.read_bytes() if page.is_file() else b""
    if not content.startswith(SIGNATURE.encode()):
        return []
    return [*(folder / name.decode() for name in _LISTED.findall(content)), page]
