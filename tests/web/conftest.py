from pathlib import Path

import pytest

from tests.support.browser import _parked_browser, browser, site, tab, visitor

__all__ = ["_parked_browser", "browser", "site", "tab", "visitor"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist loadgroup`, one worker starts the server and the browser."""
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.xdist_group("web"))
