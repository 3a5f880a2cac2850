"""Runs the documented examples on real files and a real server, as far as they are quick."""

import ast
import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from inkdigit import AsyncClient, Client
from tests.client.cli.running import inkdigit, png_of, write_file
from tests.docs.manual import ROOT, blocks, inkdigit_arguments, place_of
from tests.drawing import draw_digit, encode
from tests.mark_sheets import mark_sheet
from tests.pages import draw_page
from tests.serving import relabelled_model, running_server

SHELL = blocks("sh", "")
_QUICK = {"classify", "evaluate", "explain", "models", "pack", "read"}
# A cluster, someone else's host, or a step that a person or a training must take first.
_NOT_HERE = re.compile(r"--ray|\.example|~/|Client\(\"(?!localhost)|export_module")


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A file for each name that the examples use."""
    folder = tmp_path_factory.mktemp("examples")
    numbers, seven = draw_page("2573", "4827"), draw_digit(7)
    files = {
        **{f"photos/{digit}/1.png": png_of(digit) for digit in range(10)},
        **dict.fromkeys(["a.png", "seven.png", "new-photos/7.png", "tiles/7.png"], png_of(7)),
        **dict.fromkeys(["seven.jpg", "photos/seven.jpg"], encode(seven, "JPEG")),
        **dict.fromkeys(["sheet.jpg", "meter-log.jpg", "scans/1.jpg"], encode(numbers, "JPEG")),
        **dict.fromkeys(
            ["sheet.pdf", "form.pdf", "forms.pdf", "marks.pdf"], encode(numbers, "PDF")
        ),
        "b.heic": (ROOT / "tests/engine/decode/heic/orientation-1.heic").read_bytes(),
        "marks/1.jpg": encode(mark_sheet(), "JPEG"),
        "paper.jpg": encode(draw_page("0123456789", "0123456789"), "JPEG"),
    }
    for name, content in files.items():
        write_file(folder / name, content)
    for name in ("mine.onnx", "my-model.onnx"):
        relabelled_model(folder / name, "0123456789")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "proto/inkdigit_proto/v1/inkdigit.proto", folder)
    return folder


@pytest.fixture(scope="module")
def server(originals):
    with running_server("--models", originals) as server:
        yield server


@pytest.fixture
def here(originals, server, tmp_path, monkeypatch):
    """Move to a copy of the files, and return what points an example at the test's server."""
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "work"))
    return lambda text: text.replace("localhost:50051", server.address).replace(
        "localhost:8000", server.url.removeprefix("http://")
    )


def need(program):
    if not shutil.which(program):
        assert os.environ.get("CI") != "true", f"CI must have {program} on the PATH"
        pytest.skip(f"there is no {program} on the PATH")


def quick_commands(block):
    return [
        command
        for command in block.commands
        if (inkdigit_arguments(command) or [""])[0] in _QUICK and not _NOT_HERE.search(command)
    ]


def curl_commands(block):
    return [each for each in block.commands if re.match(r"(?s)curl .*localhost:8000", each)]


@pytest.mark.parametrize("block", [*filter(quick_commands, SHELL)], ids=place_of)
def test_inkdigit_commands_succeed(block, here):
    for command in quick_commands(block):
        assert inkdigit(*inkdigit_arguments(here(command))).output


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("block", [*filter(curl_commands, SHELL)], ids=place_of)
def test_curl_commands_are_answered(block, here):
    need("curl")
    for command in curl_commands(block):
        line = f"{here(command)} --silent --noproxy '*' --write-out ' %{{http_code}}'"
        answer = subprocess.run(line, shell=True, capture_output=True, text=True).stdout
        assert answer.endswith(" 200"), answer
        assert '"status":"error"' not in answer


@pytest.mark.parametrize("block", blocks("python"), ids=place_of)
def test_python_runs_or_at_least_imports(block, here):
    code = ast.parse(here(block.text))
    if _NOT_HERE.search(block.text):
        code.body = [each for each in code.body if isinstance(each, ast.Import | ast.ImportFrom)]
    with Client() as client:
        # What the page has introduced by then.
        names = {"AsyncClient": AsyncClient, "client": client, "paths": [Path("seven.jpg")]}
        waiting = eval(compile(code, block.place, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
        if waiting:
            asyncio.run(waiting)


def test_node_client_needs_only_the_proto_file(here):
    need("node")
    modules = os.environ.get("NODE_PATH")
    if not modules:
        assert os.environ.get("CI") != "true", "CI must set NODE_PATH"
        pytest.skip("NODE_PATH does not name a folder with @grpc/grpc-js and @grpc/proto-loader")
    Path("node_modules").symlink_to(modules)
    [block] = blocks("js")
    write_file("classify.mjs", here(block.text).encode())
    files = ["seven.jpg", "examples/blank-paper.jpg", write_file("empty.png", b"")]
    printed = subprocess.check_output(["node", "classify.mjs", *files], text=True, timeout=120)
    assert [line.split()[1:3] for line in printed.splitlines()] == [
        ["STATUS_SURE", "7"],
        ["STATUS_BLANK"],
        ["STATUS_ERROR", "The"],
    ]


def test_first_answers_are_those_that_the_readme_shows(here):
    def answers(table):
        return [re.sub(r"\S+%", "", line).split() for line in table.replace("\\", "/").splitlines()]

    shown = next(block for block in blocks("", "text") if block.text.startswith("status"))
    assert answers(inkdigit("classify", "examples").stdout) == answers(shown.text)


def test_http_answer_has_the_fields_that_are_shown(here):
    [shown] = [block for block in blocks("json") if block.place.startswith("http.md")]
    need("curl")
    command = ["curl", "-s", "--noproxy", "*", "--data-binary", "@examples/2-shadow.jpg"]
    answer = json.loads(subprocess.check_output([*command, here("localhost:8000/v1/classify")]))
    assert list(answer["results"][0]) == list(json.loads(shown.text)["results"][0])
