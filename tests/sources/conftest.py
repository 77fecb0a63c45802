import pytest

from tests.support.vendors import Vendors


@pytest.fixture
def vendors():
    with Vendors() as running:
        yield running
