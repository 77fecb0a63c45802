import pytest

from tests.support.trading import Floor


@pytest.fixture
def floor():
    """100,000 dollars on a Monday, with ACME at 100 and 110 the next day."""
    made = Floor()
    made.prices("ACME", 100, 110, 110)
    made.deposit()
    return made
