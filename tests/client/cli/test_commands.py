import subprocess
import sys

import pytest

from inkdigit.cli.commands import ENTRY_POINTS
from tests.client.cli.running import inkdigit, write_file

LIST_MODULES = """
import sys
from inkdigit.cli import main
main(sys.argv[1:], standalone_mode=False)
print(*sys.modules)
"""
FAILING = """
import click, inkdigit
@click.command()
def command():
    raise inkdigit.InkdigitError("It broke.\\nMend it.")
"""


def words_and_modules(*arguments):
    command = [sys.executable, "-c", LIST_MODULES, *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install another distribution's command."""

    def install(name, source):
        write_file(f"{name}.py", source.encode())
        write_file(f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n".encode())
        entry = f"[{ENTRY_POINTS}]\n{name} = {name}:command\n"
        write_file(f"{name}-1.dist-info/entry_points.txt", entry.encode())
        monkeypatch.syspath_prepend(tmp_path)

    return install


def test_help_lists_the_commands_without_importing_heavy_libraries():
    found = words_and_modules("--help")
    assert found >= {"classify", "models", "serve", "train"}
    assert not found & {"torch", "onnxruntime", "cv2", "grpc", "matplotlib"}


def test_classifying_on_a_server_imports_no_engine_libraries(photos, shared_server):
    found = words_and_modules("classify", "photos", "--server", shared_server.address)
    assert found >= {"sure", "grpc"}
    assert not found & {"onnxruntime", "cv2"}


def test_any_commands_error_is_one_line(install):
    install("failing", FAILING)
    assert inkdigit("failing", status=2).output == "Error: It broke. Mend it.\n"


def test_command_that_lacks_its_extra_says_how_to_install_it(install, monkeypatch):
    install("fitting", "import torch")
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "Needs torch" in inkdigit("--help").stdout
    assert 'pip install ".[train]"' in inkdigit("fitting", "--epochs", 3, status=2).stderr


def test_missing_library_names_its_own_extra_and_not_dev(monkeypatch):
    listed = ["pyarrow>=23.0; extra == 'dev'", "pyarrow>=23.0; extra == 'ray'"]
    monkeypatch.setattr("inkdigit.cli.commands.requires", lambda name: listed)
    monkeypatch.delitem(sys.modules, "inkdigit.cli.parquet", raising=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    result = inkdigit("classify", "a.png", "-o", "out.parquet", status=2)
    assert 'pip install ".[ray]"' in result.stderr
