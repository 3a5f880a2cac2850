import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from inkdigit_engine.catalog import Catalog


@pytest.fixture(scope="session")
def shared_data():
    """The real image sets, which are not ours to pass on and so live beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real image sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def latin():
    return Catalog().get("latin")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        assert os.environ.get("CI") != "true", "CI must have chromium on the PATH"
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
