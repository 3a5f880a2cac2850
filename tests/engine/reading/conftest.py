import pytest

from inkdigit_engine.catalog import Catalog


@pytest.fixture(scope="session")
def reader():
    return Catalog().reader("latin")
