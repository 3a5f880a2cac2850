from pathlib import Path

import pytest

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
