import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
V1 = Path("inkdigit_proto/v1")


def generate(folder, *arguments):
    command = [sys.executable, folder / "generate.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def edited(tmp_path):
    folder = shutil.copytree(ROOT / "proto", tmp_path / "proto")
    with (folder / V1 / "inkdigit.proto").open("a") as proto:
        proto.write("message Added {}\n")
    return folder


def test_committed_code_is_current():
    run = generate(ROOT / "proto", "--check")
    assert run.returncode == 0, run.stderr


def test_check_names_stale_files_and_changes_nothing(edited):
    run = generate(edited, "--check")
    assert run.returncode == 1
    assert "Stale: inkdigit_proto/v1/inkdigit_pb2.py" in run.stderr
    assert "Added" not in (edited / V1 / "inkdigit_pb2.pyi").read_text(encoding="utf-8")


def test_regenerating_updates_the_code_and_removes_leftovers(edited):
    (edited / V1 / "gone_pb2.py").touch()
    assert generate(edited).returncode == 0
    assert "class Added" in (edited / V1 / "inkdigit_pb2.pyi").read_text(encoding="utf-8")
    assert not (edited / V1 / "gone_pb2.py").exists()


@pytest.mark.parametrize(
    ("package", "file", "pattern"),
    [
        ("protobuf", "inkdigit_pb2.py", r"Protobuf Python Version: (\S+)"),
        ("grpcio", "inkdigit_pb2_grpc.py", r"GRPC_GENERATED_VERSION = '(\S+)'"),
    ],
)
def test_declared_minimum_is_what_the_generated_code_needs(package, file, pattern):
    needed = re.search(pattern, (ROOT / "proto" / V1 / file).read_text(encoding="utf-8"))[1]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert f"{package}>={needed}" in [each.split(",")[0] for each in project["dependencies"]]
