import pytest

from inkdigit import Client
from tests.client.cli.running import write_digits


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def photos():
    """Make `photos/0.png` to `photos/4.png`, each of its digit, and return their paths."""
    return write_digits({f"photos/{digit}.png": digit for digit in range(5)})


@pytest.fixture
def quick_resume(monkeypatch):
    """Spare a test that resumes often the start of the worker processes each time."""
    monkeypatch.setattr(
        "inkdigit.cli.options.Client", lambda *args, isolate, **more: Client(*args, **more)
    )
